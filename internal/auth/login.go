package auth

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/audit"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// LoginLifetime also bounds how long a change of someone's groups goes unnoticed.
const LoginLifetime = 12 * time.Hour

// PeopleRoles are those that can use the pages, weakest first.
var PeopleRoles = []Role{Viewer, Reviewer, Editor, Operator, Admin}

// SignIn starts a login for an actor who has just been authenticated, and returns the token for its cookie.
func (k *Keys) SignIn(ctx context.Context, actor Actor) (token string, err error) {
	if !actor.Can(Read) {
		return "", refusal.Forbidden.Errorf("An %s key cannot sign in. It is only for its cluster's unattended work.", actor.Role)
	}
	token = rand.Text() + rand.Text()
	login := db.LoginInsertParams{
		ID: uuid.New(), TokenSHA256: hash(token), Name: actor.Name, Owner: actor.Owner,
		ClaimedOwner: actor.ClaimedOwner, Subject: actor.Subject,
		Role: string(actor.Role), Selector: actor.Selector.String(), ExpiresAt: time.Now().Add(LoginLifetime),
	}
	// Only the subject is sure to name one account. A username could be a key's name.
	way := fmt.Sprintf("through OIDC, with the subject %q", actor.Subject)
	if actor.ID != uuid.Nil {
		login.KeyID, way = &actor.ID, "with a key"
	}
	if !actor.Selector.Empty() {
		way += fmt.Sprintf(", limited to %q", actor.Selector)
	}
	return token, k.db.Transact(ctx, func(tx *db.Queries) error {
		if err := tx.LoginInsert(ctx, login); err != nil {
			return fmt.Errorf("store a login: %w", err)
		}
		return actor.Record(ctx, tx, audit.LoginStart, nil, fmt.Sprintf("as %s, %s", actor.Role, way))
	})
}

// Recognise returns the actor whose cookie holds this token.
func (k *Keys) Recognise(ctx context.Context, token string) (Actor, error) {
	login, err := k.db.LoginGetByToken(ctx, hash(token))
	return k.loginActor(ctx, login, err)
}

func (k *Keys) loginActor(ctx context.Context, login db.Login, err error) (Actor, error) {
	if postgres.NoRow(err) {
		return Actor{}, refusal.Unauthenticated.Errorf("Your login has ended.")
	} else if err != nil {
		return Actor{}, fmt.Errorf("look up a login: %w", err)
	}
	actor := Actor{
		Name: login.Name, Owner: login.Owner, ClaimedOwner: login.ClaimedOwner, Subject: login.Subject, Role: Role(login.Role),
	}
	if login.KeyID != nil {
		actor, err = k.admit(k.db.APIKeyGet(ctx, *login.KeyID))
	} else {
		actor.Selector, err = storedSelector(login.Selector)
	}
	if err != nil {
		return Actor{}, err
	}
	if actor.Login = login.ID; actor.Until == nil || actor.Until.After(login.ExpiresAt) {
		actor.Until = &login.ExpiresAt
	}
	return actor, nil
}

// SignOut ends an actor's login, and with it the commands that it asked for and that have not started.
func (k *Keys) SignOut(ctx context.Context, actor Actor) error {
	return k.db.Transact(ctx, func(tx *db.Queries) error {
		if err := tx.LoginDelete(ctx, actor.Login); err != nil {
			return fmt.Errorf("end a login: %w", err)
		}
		return actor.Record(ctx, tx, audit.LoginEnd, nil, "")
	})
}

// PruneLogins deletes those that have expired.
func (k *Keys) PruneLogins(ctx context.Context) error {
	if _, err := k.db.LoginDeleteExpired(ctx); err != nil {
		return fmt.Errorf("prune logins: %w", err)
	}
	return nil
}
