package lab

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
)

// store is the cluster's etcd, reached through its JSON gateway so that no etcd client has to be built.
type store struct{ url string }

// entry is a key and its value. The gateway wants both in base64, which is how byte slices are encoded.
type entry struct {
	Key   []byte `json:"key"`
	Value []byte `json:"value,omitempty"`
	// Revision changes with every write to the key.
	Revision string `json:"mod_revision,omitempty"`
}

// edit writes or deletes one key.
type edit struct {
	Put    *entry `json:"request_put,omitempty"`
	Delete *entry `json:"request_delete_range,omitempty"`
}

// list returns everything that the API server has stored, by key.
// The gateway refuses a reply over 4 MB, so only an empty cluster can be listed with its values.
func (s store) list(ctx context.Context, withValues bool) (map[string]entry, error) {
	var reply struct {
		Entries []entry `json:"kvs"`
	}
	// "0" is the character after "/", so this is every key with the prefix.
	request := map[string]any{"key": []byte("/registry/"), "range_end": []byte("/registry0"), "keys_only": !withValues}
	if err := s.call(ctx, "range", request, &reply); err != nil {
		return nil, err
	}
	entries := make(map[string]entry, len(reply.Entries))
	for _, e := range reply.Entries {
		entries[string(e.Key)] = e
	}
	return entries, nil
}

// apply makes all the edits at once, and returns the revision that the written keys now have.
func (s store) apply(ctx context.Context, edits []edit) (string, error) {
	var reply struct {
		Header struct {
			Revision string `json:"revision"`
		} `json:"header"`
	}
	err := s.call(ctx, "txn", map[string][]edit{"success": edits}, &reply)
	return reply.Header.Revision, err
}

func (s store) call(ctx context.Context, method string, request, reply any) error {
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url+"/v3/kv/"+method, bytes.NewReader(body))
	if err != nil {
		return err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	if body, err = io.ReadAll(resp.Body); err != nil {
		return err
	}
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("etcd %s: %s: %s", method, resp.Status, body)
	}
	return json.Unmarshal(body, reply)
}
