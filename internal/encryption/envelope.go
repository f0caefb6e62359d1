package encryption

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"slices"
)

// An envelope is $sealed$<key ID>$<nonce, ciphertext and tag in base64>. Clear text that starts with the marker is
// stored after $sealed$off$.
const marker = "$sealed$"

// wrap leaves an empty value as it is, so that a column's default needs no key.
func (k Keys) wrap(id KeyID, cell Cell, plain []byte) []byte {
	if len(plain) == 0 || id == Off && !bytes.HasPrefix(plain, []byte(marker)) {
		return plain
	}
	header := []byte(marker + string(id) + "$")
	if id == Off {
		return slices.Concat(header, plain)
	}
	return base64.RawStdEncoding.AppendEncode(header, k.ciphers[id].Seal(nil, nil, plain, cell.additionalData()))
}

func (k Keys) unwrap(cell Cell, stored []byte) ([]byte, error) {
	rest, isEnvelope := bytes.CutPrefix(stored, []byte(marker))
	if !isEnvelope {
		return stored, nil
	}
	id, body, _ := bytes.Cut(rest, []byte("$"))
	if KeyID(id) == Off {
		return body, nil
	} else if len(id) != 2*idBytes {
		return nil, damaged(cell)
	}
	key, found := k.ciphers[KeyID(id)]
	if !found {
		return nil, &MissingKeyError{Needed: KeyID(id), Has: k}
	}
	sealed, err := base64.RawStdEncoding.AppendDecode(nil, body)
	if err != nil {
		return nil, damaged(cell)
	}
	plain, err := key.Open(sealed[:0], nil, sealed, cell.additionalData())
	if err != nil {
		return nil, damaged(cell)
	}
	return plain, nil
}

func damaged(cell Cell) error {
	return fmt.Errorf("%s does not decrypt: it was changed in the database, or copied from another row", cell)
}
