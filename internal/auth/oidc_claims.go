package auth

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/plaintext"
)

// claims are those of an ID token, or of the userinfo endpoint.
type claims map[string]any

func (c claims) text(name string) string {
	value, _ := c[name].(string)
	return value
}

// is compares a boolean claim, which some providers send as a string.
func (c claims) is(name string, wanted bool) bool {
	return c[name] == wanted || strings.EqualFold(c.text(name), fmt.Sprint(wanted))
}

// list reads a claim that holds names, or one name alone.
func (c claims) list(name string) (names []string) {
	items, _ := c[name].([]any)
	for _, item := range append(items, c[name]) {
		if text, _ := item.(string); text != "" {
			names = append(names, text)
		}
	}
	return names
}

// person is what a provider says of whoever signed in.
type person struct {
	subject, username, email string
	// Neither of these two holds if the provider does not say whether it has verified the address.
	verified, unverified bool
	groups               []string
	// tooManyGroups means that Entra ID left the groups out.
	tooManyGroups bool
	// userInfoFailed means that only the ID token is known.
	userInfoFailed bool
}

func (c claims) person(groupsClaim string) person {
	who := person{
		subject: c.text("sub"), username: c.text("preferred_username"), email: c.text("email"),
		verified: c.is("email_verified", true), unverified: c.is("email_verified", false), groups: c.list(groupsClaim),
	}
	// A personal Google account keeps a company's address, as verified, after its owner has left the company.
	if strings.TrimPrefix(c.text("iss"), "https://") == "accounts.google.com" && c.text("hd") == "" &&
		!strings.HasSuffix(plaintext.LowerASCII(who.email), "@gmail.com") && who.verified {
		who.verified, who.unverified = false, true
	}
	elsewhere, _ := c["_claim_names"].(map[string]any)
	who.tooManyGroups = len(who.groups) == 0 &&
		(elsewhere[groupsClaim] != nil || groupsClaim == defaultGroupsClaim && c.is("hasgroups", true))
	return who
}

// lacks reports whether the userinfo endpoint may know something more that the grants or the audit log need.
func (p person) lacks(grants []Grant) bool {
	// Entra ID's endpoint is part of Microsoft Graph, and has no groups.
	if p.tooManyGroups {
		return false
	}
	needsGroups := len(p.groups) == 0 && slices.ContainsFunc(grants, func(grant Grant) bool { return grant.Group != "" })
	return needsGroups || p.email == "" || !p.verified && !p.unverified
}

// completedBy fills the gaps of an ID token. Whether an address is verified counts only for that very address.
func (p person) completedBy(info person) person {
	if len(p.groups) == 0 {
		p.groups = info.groups
	}
	sameAddress := plaintext.LowerASCII(p.email) == plaintext.LowerASCII(info.email)
	if p.email == "" && info.email != "" || sameAddress && !p.verified && !p.unverified {
		p.email, p.verified, p.unverified = info.email, info.verified, info.unverified
	}
	return p
}

// actor returns the person's names, with no role.
func (p person) actor() Actor {
	actor := Actor{Subject: oneLine(p.subject)}
	// The audit log must not show an address that anyone could have typed in.
	if p.unverified {
		actor.ClaimedOwner = oneLine(p.email)
	} else {
		// Entra ID may have the address only as the username.
		actor.Name = cmp.Or(oneLine(p.email), oneLine(p.username))
	}
	if isAddress(actor.Name) {
		actor.Owner = actor.Name
	}
	actor.Name = cmp.Or(actor.Name, actor.Subject)
	return actor
}

func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, unicode.IsControl), " ")
}
