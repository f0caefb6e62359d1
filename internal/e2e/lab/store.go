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
}

// edit writes or deletes one key.
type edit struct {
	Put    *entry `json:"request_put,omitempty"`
	Delete *entry `json:"request_delete_range,omitempty"`
}

// objects returns everything that the API server has stored, by key.
func (s store) objects(ctx context.Context) (map[string][]byte, error) {
	var reply struct {
		Entries []entry `json:"kvs"`
	}
	// "0" is the character after "/", so this is every key with the prefix.
	span := map[string][]byte{"key": []byte("/registry/"), "range_end": []byte("/registry0")}
	if err := s.call(ctx, "range", span, &reply); err != nil {
		return nil, err
	}
	objects := make(map[string][]byte, len(reply.Entries))
	for _, e := range reply.Entries {
		objects[string(e.Key)] = e.Value
	}
	return objects, nil
}

// apply makes all the edits at once.
func (s store) apply(ctx context.Context, edits []edit) error {
	return s.call(ctx, "txn", map[string][]edit{"success": edits}, &struct{}{})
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
