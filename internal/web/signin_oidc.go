package web

import (
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

const (
	// attemptCookie is followed by the attempt's state, so that each tab has its own.
	attemptCookie = "console_sign_in_"
	attemptTime   = 10 * time.Minute
	// maxAttemptsBytes bounds all of those cookies together, since proxies refuse long headers. It is room for about 20.
	maxAttemptsBytes = 3500
	// maxNextBytes bounds the page to return to, as a cookie spells it.
	maxNextBytes = 1500
)

var errNoOIDC = refusal.NotFound.Errorf("Single sign-on is not set up on this console.")

func beginOIDC(v *visit) error {
	if v.OIDC == nil {
		return errNoOIDC
	}
	address, attempt, err := v.OIDC.Begin(v.ctx)
	if err != nil {
		return v.afterSignIn(v.Field("next"), err)
	}
	v.keepAttempt(attempt, v.Field("next"))
	return v.redirect(address)
}

func finishOIDC(v *visit) error {
	if v.OIDC == nil {
		return errNoOIDC
	}
	attempt, next := v.takeAttempt(v.Field("state"))
	actor, err := v.OIDC.Finish(v.ctx, attempt, v.r.Form)
	if err == nil {
		err = v.startLogin(actor)
	}
	return v.afterSignIn(next, err)
}

// keepAttempt gives the browser a new attempt, and takes away the oldest ones that there is no room for.
func (v *visit) keepAttempt(attempt auth.OIDCAttempt, next string) {
	kept := url.Values{"nonce": {attempt.Nonce}, "verifier": {attempt.Verifier}}
	if len(url.QueryEscape(next)) <= maxNextBytes {
		kept.Set("next", next)
	}
	name, value := attemptCookie+attempt.State, kept.Encode()
	size := len(v.cookieName(name)) + len(value)
	// A browser sends its oldest cookies first.
	for _, cookie := range slices.Backward(v.r.Cookies()) {
		if state, isAttempt := strings.CutPrefix(cookie.Name, v.cookieName(attemptCookie)); isAttempt {
			if size += len(cookie.Name) + len(cookie.Value); size > maxAttemptsBytes {
				v.setCookie(attemptCookie+state, "", -time.Second)
			}
		}
	}
	v.setCookie(name, value, attemptTime)
}

// takeAttempt ends the attempt that has this state, and returns it. It is zero if this browser has none.
func (v *visit) takeAttempt(state string) (attempt auth.OIDCAttempt, next string) {
	kept, err := url.ParseQuery(v.cookie(attemptCookie + state))
	if err != nil || len(kept) == 0 {
		return auth.OIDCAttempt{}, ""
	}
	v.setCookie(attemptCookie+state, "", -time.Second)
	return auth.OIDCAttempt{State: state, Nonce: kept.Get("nonce"), Verifier: kept.Get("verifier")}, kept.Get("next")
}
