package web_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth/oidctest"
)

func startWithOIDC(t *testing.T) (*apptest.Console, *oidctest.Provider) {
	t.Helper()
	provider := oidctest.Start(t)
	grants, err := auth.ParseGrants(`[{"group": "shop", "role": "editor", "selector": "team=shop"}]`, nil)
	require.NoError(t, err)
	return apptest.Start(t, apptest.Config{Options: func(options *app.Options) {
		options.OIDC = auth.OIDCConfig{
			Issuer: provider.URL, ClientID: provider.ClientID, ClientSecret: provider.ClientSecret,
			Roles:  map[string]auth.Role{"all": auth.Viewer, "sre": auth.Operator, "platform": auth.Admin},
			Grants: grants,
		}
	}}), provider
}

func TestOIDCGivesTheStrongestRoleOfTheGroups(t *testing.T) {
	t.Parallel()
	c, provider := startWithOIDC(t)
	for groups, role := range map[string]string{"all": "viewer", "other sre all": "operator", "all platform sre": "admin"} {
		provider.SignInAs("ada@example.com", strings.Fields(groups)...)
		v := newVisitor(t, c)
		require.Equal(t, "/releases", v.get(v.get("/releases").attribute("/sign-in/oidc", "href")).expect(200, "ada@example.com "+role).address)
	}
	for _, unverified := range []any{false, "false"} {
		provider.SignInWith(object{"sub": "id-7", "email": "ada@example.com", "email_verified": unverified, "groups": "sre"})
		newVisitor(t, c).get("/sign-in/oidc").expect(200, "id-7 operator")
	}
	provider.SignInAs("bob@example.com", "other")
	refused := newVisitor(t, c).get("/sign-in/oidc?next=/releases").expect(403, "bob@example.com is in no group")
	require.Equal(t, "/sign-in", refused.get("/").address)
	require.Equal(t, "/releases", refused.submit("/sign-in", "apiKey", c.Key).address)
}

func TestOIDCRefusesAnAnswerToAnotherSignIn(t *testing.T) {
	t.Parallel()
	c, provider := startWithOIDC(t)
	v := newVisitor(t, c)
	provider.SignInAs("ada@example.com", "sre")
	answer := func() (callback string, query url.Values) {
		back, err := url.Parse(v.staying().get(v.staying().get("/sign-in/oidc").header.Get("Location")).header.Get("Location"))
		require.NoError(t, err)
		return back.Path + "?", back.Query()
	}
	callback, query := answer()
	newVisitor(t, c).get(callback+query.Encode()).expect(401, "another browser")
	query.Set("state", "wrong")
	v.get(callback+query.Encode()).expect(401, "another browser")

	_, used := answer()
	v.get(callback + used.Encode()).expect(200).submit("/sign-out")
	v.get(callback + used.Encode()).expect(401)
	_, query = answer()
	query.Set("code", used.Get("code"))
	v.get(callback+query.Encode()).expect(401, "did not accept")

	for claim, value := range (object{"nonce": "another", "aud": "another", "exp": 1}) {
		provider.SignInWith(object{"sub": "ada", "groups": "sre", claim: value})
		v.get("/sign-in/oidc").expect(401, "could not be verified")
	}
	require.Equal(t, "/sign-in", v.get("/").address)
}

func TestOIDCInSeveralTabs(t *testing.T) {
	t.Parallel()
	c, provider := startWithOIDC(t)
	v := newVisitor(t, c)
	home, err := url.Parse(c.Server.URL)
	require.NoError(t, err)
	begin := func(next string) (atProvider string) {
		return v.staying().get("/sign-in/oidc?next=" + url.QueryEscape(next)).header.Get("Location")
	}

	denied, first, second := begin("/"), begin("/releases"), begin("/runs")
	back := v.staying().get(denied).header.Get("Location")
	page := v.get(back + "&error_description=" + url.QueryEscape("<b>No</b> clusterName"))
	page.expect(401, `"access_denied": "<b>No</b> clusterName"`)
	provider.SignInAs("ada@example.com", "all", "shop")
	require.Equal(t, "/releases", v.get(first).expect(200).address)
	require.Equal(t, "/runs", v.get(second).expect(200).address)
	left := v.client.Jar.Cookies(home)
	require.Len(t, left, 1)
	actor, err := auth.NewKeys(c.DB).Recognise(t.Context(), left[0].Value)
	require.NoError(t, err)
	require.Equal(t, []any{auth.Editor, "team=shop", "ada@example.com", "id-of-ada@example.com"},
		[]any{actor.Role, actor.Selector.String(), actor.Owner, actor.Subject})

	var tabs []string
	for i := range 40 {
		tabs = append(tabs, begin("/?search="+strings.Repeat("x", (40-i)*(40-i))))
		require.Less(t, len(fmt.Sprint(v.client.Jar.Cookies(home))), 4096)
	}
	v.get(tabs[0]).expect(401, "Try again")
	v.get(tabs[30]).expect(200)
	require.Equal(t, "/?search=x", v.get(tabs[39]).expect(200).address)
	require.Equal(t, "/", v.get(begin("/?search="+strings.Repeat("x", 5000))).expect(200).address)
}

func TestLoginCannotApproveWhatTheOwnerOfItsAddressProposed(t *testing.T) {
	t.Parallel()
	c, provider := startWithOIDC(t)
	id := c.AddCluster("aws", "demo")
	key := c.Call("POST", "/keys", object{"name": "ci", "role": "operator", "owner": "Ada@example.com"})
	c.As(*apptest.Data[api.Key](key).Key).Call("PUT", "/clusters/"+id+"/setting/pre-run?propose=true", "true").Expect(200)
	approve := func(email string, verified bool) screen {
		provider.SignInWith(object{"sub": email, "email": email, "email_verified": verified, "groups": "sre"})
		v := newVisitor(t, c)
		v.get("/sign-in/oidc").expect(200)
		return v.post("/proposals/1", fields("do", "approve"))
	}
	approve("ada@example.com", true).expect(403, "second person")
	approve("ada@example.com", false).expect(403, "second person")
	approve("kim@example.com", true).expect(200, "approved")
}
