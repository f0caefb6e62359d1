package auth

import (
	"bytes"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth/oidctest"
)

const testGrants = `[
	{"group": "shop", "role": "operator", "selector": "team=shop"},
	{"group": "cn=search,dc=example", "role": "operator", "selector": "team=search,env!=prod"},
	{"group": "auditors", "role": "reviewer"},
	{"email": "Kim@Example.com", "role": "admin"},
	{"domain": "Work.example", "role": "editor", "selector": "env=dev"}
]`

// signInAt goes to the provider and back, and returns the outcome in words, and the log.
func signInAt(t *testing.T, provider *oidctest.Provider) (outcome, log string) {
	t.Helper()
	roles := map[string]Role{"all": Viewer, "sre": Operator}
	grants, err := ParseGrants(testGrants, roles)
	require.NoError(t, err)
	client := NewOIDC(OIDCConfig{
		Issuer: provider.URL, ClientID: provider.ClientID, ClientSecret: provider.ClientSecret,
		Roles: roles, Grants: grants,
	}, provider.URL+"/callback")
	var logged bytes.Buffer
	ctx := zerolog.New(&logged).WithContext(t.Context())
	address, attempt, err := client.Begin(ctx)
	require.NoError(t, err)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	require.NoError(t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())

	actor, err := client.Finish(ctx, attempt, response.Request.URL.Query())
	if err != nil {
		return err.Error(), logged.String()
	}
	return fmt.Sprintf("%s [%s] owner=%s;", actor.Role, actor.Selector, actor.Owner), logged.String()
}

func TestWhatAProvidersClaimsGive(t *testing.T) {
	t.Parallel()
	in := func(groups ...string) claims { return claims{"groups": groups} }
	email := func(address string, verified any) claims { return claims{"email": address, "email_verified": verified} }
	elsewhere := func(claim string) claims {
		return claims{"_claim_names": claims{claim: "src1"}, "_claim_sources": claims{"src1": claims{}}}
	}
	const kim, noGroup, notVerified = "kim@example.com", "is in no group", "does not say that"
	for name, test := range map[string]struct {
		token, userInfo claims
		want            string
	}{
		"a limited role does not take a wider grant's reach": {in("all", "shop", "auditors"), nil, "operator [team=shop]"},
		"of equal roles, the one with no limit":              {in("shop", "sre"), nil, "operator []"},
		"of equal limited roles, the first in the list":      {in("cn=search,dc=example", "shop"), nil, "[team=shop]"},
		"a group's name with commas":                         {in("cn=search,dc=example"), nil, "[team=search,env!=prod]"},
		"a group's letter case counts":                       {in("SRE"), nil, noGroup},
		"a group that is named like an address":              {in(kim, "work.example"), nil, noGroup},

		"groups from userinfo":          {claims{}, in("auditors"), "reviewer []"},
		"an empty list is no groups":    {in(), in("auditors"), "reviewer []"},
		"the token's groups come first": {in("all"), in("sre"), "viewer []"},
		"userinfo of another subject":   {claims{}, claims{"sub": "other", "groups": "sre"}, "could not be verified"},
		"userinfo with no subject":      {claims{}, claims{"sub": nil, "groups": "sre"}, "could not be verified"},

		"a verified address":            {email("KIM@example.COM", true), nil, "admin [] owner=KIM@example.COM;"},
		"verified as a string":          {email(kim, "True"), nil, "admin []"},
		"not verified":                  {email(kim, false), email(kim, true), notVerified},
		"not verified, as a string":     {email(kim, "false"), nil, notVerified},
		"not said to be verified":       {claims{"email": kim}, nil, notVerified},
		"verified only at userinfo":     {claims{"email": kim}, email(kim, "true"), "admin []"},
		"userinfo verifies another":     {claims{"email": kim}, email("x@other.example", true), notVerified},
		"the token verifies no address": {claims{"email_verified": true}, claims{"email": kim}, notVerified},
		"an address only at userinfo":   {in("all"), email("x@other.example", true), "owner=x@other.example;"},
		"a username gives no role":      {claims{"preferred_username": kim, "email_verified": true}, nil, noGroup},
		"a username can be the owner":   {claims{"preferred_username": kim, "groups": "all"}, nil, "owner=" + kim},
		"an unverified one is no owner": {claims{"email": kim, "email_verified": false, "groups": "all"}, nil, "owner=;"},
		"a domain":                      {email("x@WORK.example", true), nil, "editor [env=dev]"},
		"a domain, unverified":          {email("x@work.example", false), nil, notVerified},
		"a subdomain":                   {email("x@eu.work.example", true), nil, noGroup},
		"a domain that ends alike":      {email("x@network.example", true), nil, noGroup},
		"a domain before the last @":    {email(`"x@work.example"@other.example`, true), nil, noGroup},
		"a Kelvin sign is not a K":      {email("x@wor\u212a.example", true), nil, noGroup},

		"an overage asks nobody else": {elsewhere("groups"), in("sre"), "is in too many groups"},
		"an overage, as hasgroups":    {claims{"hasgroups": true}, in("sre"), "is in too many groups"},
		"another claim is elsewhere":  {elsewhere("address"), in("sre"), "operator []"},
		"an overage, and an address":  {claims{"hasgroups": true, "email": kim, "email_verified": true}, nil, "admin []"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			provider := oidctest.Start(t)
			test.token["sub"] = "id-1"
			provider.SignInWith(test.token)
			if test.userInfo != nil {
				if _, given := test.userInfo["sub"]; !given {
					test.userInfo["sub"] = "id-1"
				}
				provider.AnswerUserInfo(test.userInfo)
			}
			outcome, _ := signInAt(t, provider)
			assert.Contains(t, outcome, test.want)
		})
	}
}

func TestGoogleVerifiesOnlyTheAddressesThatItManages(t *testing.T) {
	t.Parallel()
	verified := func(address, workspace string) bool {
		said := claims{"iss": "https://accounts.google.com", "email": address, "email_verified": true, "hd": workspace}
		return said.person("groups").verified
	}
	assert.True(t, verified("kim@example.com", "example.com"))
	assert.True(t, verified("kim@gmail.com", ""))
	assert.False(t, verified("kim@example.com", ""))
}

func TestAFailedUserInfoLeavesWhatTheTokenGives(t *testing.T) {
	t.Parallel()
	provider := oidctest.Start(t)
	for groups, want := range map[string]string{"all": "viewer []", "": "userinfo endpoint failed"} {
		provider.SignInWith(claims{"sub": "id-1", "groups": groups})
		provider.AnswerUserInfo(nil)
		outcome, log := signInAt(t, provider)
		assert.Contains(t, outcome, want)
		assert.Contains(t, log, "invalid_token")
		assert.NotContains(t, log, "access-token-")
	}
}

func TestAProvidersErrorIsShownAndLogged(t *testing.T) {
	t.Parallel()
	outcome, log := signInAt(t, oidctest.Start(t))
	assert.Equal(t, `The sign-in provider refused, with the error "access_denied".`, outcome)
	assert.Contains(t, log, `"error":"access_denied"`)

	finish := func(state, code, description string) string {
		answer := url.Values{"state": {state}, "error": {code}, "error_description": {description}}
		_, err := new(OIDC).Finish(t.Context(), OIDCAttempt{State: "own"}, answer)
		return err.Error()
	}
	assert.Contains(t, finish("own", "access_denied", "Not assigned.\r\nTrace 1"), `"Not assigned. Trace 1"`)
	assert.Less(t, len(finish("own", "access_denied", strings.Repeat("long ", 9000))), 2*maxProviderText)
	assert.Equal(t, outcome, finish("a link's", "access_denied", "Call this number"))
	assert.NotContains(t, finish("a link's", "Call this number", ""), "Call")
}

func TestAMistakeInTheGrantsIsNamed(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		`group=viewer`:                       "must be JSON like",
		`{"group": 7, "role": "viewer"}`:     "must be JSON like",
		`{"role": "viewer"}`:                 "grant 1: it needs exactly one of",
		`{"group": "a"}`:                     "role must be one of",
		`{"group": "a", "role": "agent"}`:    "role must be one of",
		`{"group": "sre", "role": "viewer"}`: `"sre" has a role already`,

		`{"email": "example.com", "role": "viewer"}`:    "must be one address",
		`{"email": "*@example.com", "role": "viewer"}`:  "must be one address",
		`{"domain": "*.example.com", "role": "viewer"}`: "one whole domain",
		`{"domain": "@example.com", "role": "viewer"}`:  "one whole domain",

		`{"group": "a", "domain": "b.example", "role": "viewer"}`: "exactly one of",
		`{"group": "a", "role": "admin", "selector": "team=a"}`:   "an admin cannot have a selector",
		`{"group": "a", "role": "viewer", "selectors": "team=a"}`: `"selectors" is none of`,
		`{"group": "a", "role": "viewer", "selector": " "}`:       "selector is empty",
		`{"group": "a", "role": "viewer", "selector": null}`:      "selector is empty",
		`{"group": "a", "role": "viewer", "selector": "a in b"}`:  "The selector",

		`{"domain": "a.example", "role": "viewer"}, {"domain": "A.example", "role": "editor"}`: "grant 2",
	} {
		_, err := ParseGrants("\uFEFF["+text+"]\r\n", map[string]Role{"sre": Operator})
		assert.ErrorContains(t, err, want, text)
	}
}

func TestUserInfoIsAskedWhetherAnAddressIsVerifiedEvenIfOnlyGroupsGiveRoles(t *testing.T) {
	t.Parallel()
	byGroup := []Grant{{Group: "sre", Role: Operator}}
	said := claims{"email": "kim@example.com", "groups": "sre"}
	assert.True(t, said.person("groups").lacks(byGroup))
	said["email_verified"] = true
	assert.False(t, said.person("groups").lacks(byGroup))
}
