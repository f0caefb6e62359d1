// Package encryption seals the stored values that may hold secrets, and lists their columns. It does no I/O.
package encryption

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	keyBytes = 32
	idBytes  = 8
)

// KeyID names a key, and says nothing of its bytes.
type KeyID string

// Off stands where a key would, for values that are stored in clear.
const Off KeyID = "off"

// Keys are the keys that one process has. The zero value has only Off.
type Keys struct {
	ids     []KeyID
	ciphers map[KeyID]cipher.AEAD
}

// ParseKeys reads CONSOLE_ENCRYPTION_KEY: keys in base64, or the word off, with commas between. No error quotes a key.
func ParseKeys(list string) (Keys, error) {
	list = strings.TrimSpace(strings.TrimPrefix(list, "\ufeff"))
	if list == "" {
		return Keys{}, nil
	}
	keys := Keys{ciphers: map[KeyID]cipher.AEAD{}}
	entries := strings.Split(list, ",")
	for i, entry := range entries {
		if err := keys.add(strings.TrimSpace(entry)); err != nil {
			name := "CONSOLE_ENCRYPTION_KEY"
			if len(entries) > 1 {
				name = fmt.Sprintf("entry %d of %s", i+1, name)
			}
			return Keys{}, fmt.Errorf("%s %w: a key is %d bytes in base64, as `openssl rand -base64 32` makes",
				name, err, keyBytes)
		}
	}
	return keys, nil
}

// toStandardAlphabet lets a key be in either alphabet of base64.
var toStandardAlphabet = strings.NewReplacer("-", "+", "_", "/")

func (k *Keys) add(entry string) error {
	if strings.EqualFold(entry, string(Off)) {
		k.ids = append(k.ids, Off)
		return nil
	}
	secret, err := base64.RawStdEncoding.DecodeString(toStandardAlphabet.Replace(strings.TrimRight(entry, "=")))
	if err != nil {
		return errors.New("is not base64")
	} else if len(secret) != keyBytes {
		return fmt.Errorf("has %d bytes", len(secret))
	}
	name, errName := hkdf.Key(sha256.New, secret, nil, "cloudpilot-console key ID", idBytes)
	derived, errKey := hkdf.Key(sha256.New, secret, nil, "cloudpilot-console stored values", keyBytes)
	block, errBlock := aes.NewCipher(derived)
	if err := errors.Join(errName, errKey, errBlock); err != nil {
		return err
	}
	id := KeyID(hex.EncodeToString(name))
	k.ids = append(k.ids, id)
	k.ciphers[id], err = cipher.NewGCMWithRandomNonce(block)
	return err
}

// IDs lists the keys in the order in which they were given.
func (k Keys) IDs() []KeyID {
	if len(k.ids) == 0 {
		return []KeyID{Off}
	}
	return k.ids
}

// First returns the key that a server makes the database's when it starts.
func (k Keys) First() KeyID { return k.IDs()[0] }

// Has reports whether the process can seal with a key.
func (k Keys) Has(id KeyID) bool { return slices.Contains(k.IDs(), id) }

// Any reports whether there is a key other than Off.
func (k Keys) Any() bool { return len(k.ciphers) > 0 }

// OrOff adds Off, for a process that writes as the database says and never turns encryption on.
func (k Keys) OrOff() Keys {
	if !k.Has(Off) {
		k.ids = append(slices.Clone(k.ids), Off)
	}
	return k
}

// String keeps the keys' bytes out of anything that prints them.
func (k Keys) String() string {
	names := make([]string, len(k.IDs()))
	for i, id := range k.IDs() {
		names[i] = string(id)
	}
	return strings.Join(names, ", ")
}

// MissingKeyError says that the database uses a key which the process lacks.
type MissingKeyError struct {
	Needed KeyID
	Has    Keys
}

func (e *MissingKeyError) Error() string {
	switch {
	case e.Needed == Off:
		return "the database's encryption was turned off: " +
			"restart this replica with CONSOLE_ENCRYPTION_KEY as the others have it"
	case !e.Has.Any():
		return fmt.Sprintf("the database is encrypted with key %s, and CONSOLE_ENCRYPTION_KEY has no key: "+
			"set it to that key", e.Needed)
	}
	return fmt.Sprintf("the database is encrypted with key %s, and CONSOLE_ENCRYPTION_KEY has the wrong key (%s): "+
		"set it to the database's key, or to NEW,OLD to change keys", e.Needed, e.Has)
}
