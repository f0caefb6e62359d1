package auth

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"strings"
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
)

// repeatShowsSecret is how long a repeated request still gets the secret. After a double click, a browser shows only
// the second reply.
const repeatShowsSecret = time.Minute

// Made is the outcome of CreateOnce. A repeat has no Secret if it comes late or from another login.
type Made struct {
	Key
	// Repeat means that an earlier request made the key, and Revoked that it has been revoked since.
	Repeat, Revoked bool
}

// Form identifies a form that asks for a key. Neither of its tokens is stored.
type Form struct {
	// Token is random, and new each time that the form is shown.
	Token string
	// LoginToken is that of the login which sends the form.
	LoginToken string
}

// CreateOnce is Create for a form, which a browser may send twice. Requests from one form that want the same key
// make one.
func (k *Keys) CreateOnce(ctx context.Context, actor Actor, wanted NewKey, form Form) (Made, error) {
	if form.Token == "" || form.LoginToken == "" {
		key, err := k.Create(ctx, actor, wanted)
		return Made{Key: key}, err
	}
	if err := actor.Require(Administer); err != nil {
		return Made{}, err
	}
	request := fmt.Sprintf("%q %q %q %v %v %q %q",
		form.Token, wanted.Name, wanted.Role, wanted.ClusterID, wanted.ExpiresAt, wanted.Selector, wanted.Owner)
	from := origin{secret: secretFor(form.LoginToken, request), requestSHA256: hash(request)}
	made, err := k.madeBefore(ctx, from)
	if !postgres.NoRow(err) {
		return made, err
	}
	key, err := k.create(ctx, actor, wanted, from)
	if postgres.Violates(err, "api_key_request_unique") || postgres.Violates(err, "api_key_secret_unique") {
		return k.madeBefore(ctx, from)
	}
	return Made{Key: key}, err
}

func (k *Keys) madeBefore(ctx context.Context, from origin) (Made, error) {
	row, err := k.db.APIKeyGetByRequest(ctx, from.requestSHA256)
	if err != nil {
		return Made{}, fmt.Errorf("look up the key of a request: %w", err)
	}
	key, err := keyOf(row)
	if err != nil {
		return Made{}, err
	}
	made := Made{Key: key, Repeat: true, Revoked: row.RevokedAt != nil}
	sameLogin := hmac.Equal(row.SecretSHA256, hash(from.secret))
	if sameLogin && !made.Revoked && time.Since(row.CreatedAt) < repeatShowsSecret {
		made.Secret = from.secret
	}
	return made, nil
}

// secretFor lets any replica give a repeat the same secret without storing it. It cannot be worked out without
// the login's token, which only the browser's cookie holds.
func secretFor(loginToken, request string) string {
	mac := hmac.New(sha256.New, []byte(loginToken))
	mac.Write([]byte(request))
	// This is the form of newSecret.
	return secretPrefix + strings.ToLower(base32.StdEncoding.EncodeToString(mac.Sum(nil))[:26])
}
