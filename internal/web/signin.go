package web

import (
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-chi/chi/v5/middleware"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

const (
	loginCookie = "console_login"
	// keyField may come with any form. It is how one that met an ended login is sent again.
	keyField = "apiKey"
)

func (v *visit) secure() bool { return strings.HasPrefix(v.PublicURL, "https:") }

// cookieName uses the prefix that keeps a sibling domain from setting the cookie.
func (v *visit) cookieName(name string) string {
	if v.Demo {
		// Browsers keep cookies by host and not by port, so a demo's login would replace that of a console beside it.
		return "demo_" + v.PublicURL[strings.LastIndex(v.PublicURL, ":")+1:] + "_" + name
	}
	if v.secure() {
		return "__Host-" + name
	}
	return name
}

// setCookie removes the cookie if lifetime is negative. Lax, not Strict, lets a link or the OIDC provider lead to a signed-in page.
func (v *visit) setCookie(name, value string, lifetime time.Duration) {
	http.SetCookie(v.w, &http.Cookie{
		Name: v.cookieName(name), Value: value, Path: "/", MaxAge: int(lifetime.Seconds()), HttpOnly: true, Secure: v.secure(), SameSite: http.SameSiteLaxMode,
	})
}

func (v *visit) cookie(name string) string {
	if cookie, err := v.r.Cookie(v.cookieName(name)); err == nil {
		return cookie.Value
	}
	return ""
}

func (v *visit) recognise() (err error) {
	if v.r.PostForm.Get(keyField) != "" {
		return v.signInWithKey()
	}
	v.Actor, err = v.Keys.Recognise(v.ctx, v.cookie(loginCookie))
	return err
}

func (v *visit) signInWithKey() error {
	key := strings.TrimSpace(v.r.PostForm.Get(keyField))
	if key == "" {
		return refusal.Unauthenticated.Errorf("Enter an API key.")
	}
	actor, err := v.Keys.Authenticate(v.ctx, auth.Attempt{Secret: key, From: middleware.GetClientIPAddr(v.ctx), ByHand: true})
	if err != nil {
		return err
	}
	return v.startLogin(actor)
}

func (v *visit) startLogin(actor auth.Actor) error {
	token, err := v.Keys.SignIn(v.ctx, actor)
	if err != nil {
		return err
	}
	v.setCookie(loginCookie, token, auth.LoginLifetime)
	v.Actor, err = v.Keys.Recognise(v.ctx, token)
	return err
}

func signInPath(next string) string {
	if next == "/" {
		return "/sign-in"
	}
	return "/sign-in?next=" + url.QueryEscape(next)
}

// localPath keeps a sign-in from ending on another site.
func localPath(next string) string {
	if _, err := url.Parse(next); err != nil || !strings.HasPrefix(next, "/") || strings.HasPrefix(next, "//") || strings.Contains(next, `\`) {
		return "/"
	}
	return next
}

func signInPage(v *visit) error { return v.render("sign-in", nil) }

func signIn(v *visit) error { return v.afterSignIn(v.Field("next"), v.signInWithKey()) }

func (v *visit) afterSignIn(next string, err error) error {
	if err == nil {
		return v.redirect(localPath(next))
	}
	v.explain(err)
	v.r.Form.Set("next", next)
	return signInPage(v)
}

// signOut also succeeds for a login that has ended by itself.
func signOut(v *visit) error {
	err := v.recognise()
	if err == nil {
		err = v.Keys.SignOut(v.ctx, v.Actor)
	}
	if err != nil && !refusal.Unauthenticated.Is(err) {
		return err
	}
	v.setCookie(loginCookie, "", -time.Second)
	return v.redirect("/sign-in")
}
