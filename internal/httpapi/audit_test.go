package httpapi_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
)

func newestEvent(c *apptest.Console) api.AuditEvent {
	return get[api.AuditPage](c, "/audit?limit=1").Items[0]
}

func entryOf(c *apptest.Console, event api.AuditEvent) api.AuditEntry {
	return get[api.AuditEntry](c, fmt.Sprint("/audit/", event.ID))
}

func TestAnAuditEventLeadsToItsOwnDiff(t *testing.T) {
	t.Parallel()
	c := start(t)
	id := c.AddCluster("aws", "prod")
	path := "/clusters/" + id
	events := map[string]api.AuditEvent{}
	for _, step := range []struct {
		method, path  string
		body          object
		summary, diff string
	}{
		{"POST", path + "/setting", object{"preRunCommand": "a=hunter1"},
			"Saved the settings as revision 1: preRunCommand", "+a=hunter1"},
		{"POST", path + "/setting", object{"preRunCommand": "a=hunter2"},
			"Saved the settings as revision 2: preRunCommand", "-a=hunter1\n+a=hunter2"},
		{"POST", path + "/setting/revisions/1/restore", nil,
			"Restored the settings as revision 3, from revision 1: preRunCommand", "-a=hunter2\n+a=hunter1"},
		{"PATCH", path, object{"labels": object{"env": "dev"}}, "Changed the record: labels.env", "+dev"},
		{"PATCH", path, object{"labels": object{"env": "prod"}}, "Changed the record: labels.env", "-dev\n+prod"},
		{"PUT", prodSet, object{"selector": "env=x", "naValues": "# hunter3"},
			"Saved value set prod, revision 1", "+# hunter3"},
		{"DELETE", prodSet, nil, "Deleted value set prod, revision 2", "-# hunter3"},
	} {
		var body any
		if step.body != nil {
			body = step.body
		}
		c.Call(step.method, step.path, body).Expect(200)
		events[step.diff] = newestEvent(c)
		require.Contains(t, *events[step.diff].Summary, step.summary)
	}
	for diff, event := range events {
		changes := entryOf(c, event).Changes
		require.Contains(t, changes[len(changes)-1].Diff, "@@\n"+diff+"\n")
		require.Equal(t, fmt.Sprint("/audit/", event.ID), *event.Link)
	}
	require.NotContains(t, c.Call("GET", "/audit/export", nil).Body, "hunter")

	credentialOf(t, c, id)
	run := newestEvent(c)
	require.Equal(t, fmt.Sprint(path, "/runs/", run.Ref.Number), *run.Link)

	// The same cluster is added again, and counts its revisions from 1.
	c.Call("DELETE", path, nil).Expect(200)
	require.Equal(t, "prod", *newestEvent(c).ClusterName)
	c.Save(c.AddCluster("aws", "prod"), object{"preRunCommand": "a=successor"})
	require.Contains(t, entryOf(c, newestEvent(c)).Changes[0].Diff, "+a=successor")
	c.Call("PATCH", path, object{"labels": object{"env": "other"}}).Expect(200)
	for _, event := range []api.AuditEvent{events["+a=hunter1"], events["+dev"], run} {
		entry := entryOf(c, event)
		require.Empty(t, entry.Changes)
		require.Nil(t, entry.Event.Link)
		require.Equal(t, []any{"prod", true, true},
			[]any{*entry.Event.ClusterName, *entry.Event.ClusterDeleted, *entry.Event.Ref.Gone})
	}
	for _, unknown := range []string{"0", "999", "x", "9223372036854775808"} {
		c.Call("GET", "/audit/"+unknown, nil).Expect(404, "no such event")
	}
}

func TestAuditFiltersCombineAndPage(t *testing.T) {
	t.Parallel()
	c := start(t)
	prod, dev, gone := c.AddCluster("aws", "prod"), c.AddCluster("aws", "dev"), c.AddCluster("aws", "gone")
	key := c.Call("POST", "/keys", object{"name": "Émile's CI", "role": "operator", "owner": "Emile@example.com"})
	emile := c.As(*apptest.Data[api.Key](key).Key)
	emile.Save(prod, object{"storageClass": "a"})
	emile.Save(dev, object{"storageClass": "a"})
	c.Save(prod, object{"storageClass": "b"})
	emile.Call("POST", "/clusters/"+prod+"/setting/revisions/1/restore", nil).Expect(200)
	emile.Call("DELETE", "/clusters/"+gone, nil).Expect(200)
	c.Call("PATCH", "/clusters/"+dev, object{"labels": object{"env": "dev"}}).Expect(200)
	c.Call("PUT", prodSet, object{"selector": "env=dev"}).Expect(200)
	c.Call("PUT", prodSet, object{"selector": "env!=dev"}).Expect(200)
	execute(t, c, "UPDATE audit_event SET created_at = '2020-01-02Z' WHERE action = 'cluster.delete'")

	const emiles = "cluster.delete:gone settings.restore:prod settings.save:dev settings.save:prod"
	for query, want := range map[string]string{
		"person=%C3%A9MILE's+ci":    emiles,
		"person=+emile@EXAMPLE.com": emiles,
		"person=emile":              "",

		"action=settings.restore":       "settings.restore:prod",
		"action=Settings&cluster=prod":  "settings.restore:prod settings.save:prod settings.save:prod",
		"cluster=gone":                  "cluster.delete:gone cluster.add:gone",
		"cluster=prod&action=value-set": "value-set.save:",
		"cluster=" + dev:                "value-set.save: value-set.save: cluster.change:dev settings.save:dev cluster.add:dev",
		"cluster_id=" + dev:             "cluster.change:dev settings.save:dev cluster.add:dev",

		"until=2020-01-02T00:00:00Z":                                 "",
		"since=2020-01-02T00:00:00Z&until=2020-01-03T00:00:00Z":      "cluster.delete:gone",
		"since=2021-01-01T00:00:00Z&cluster=gone":                    "cluster.add:gone",
		"person=emile@example.com&cluster=prod&action=settings.save": "settings.save:prod",
	} {
		var listed, exported []api.AuditEvent
		for cursor := new(""); cursor != nil; {
			page := get[api.AuditPage](c, "/audit?limit=2&"+query+"&cursor="+*cursor)
			listed, cursor = append(listed, page.Items...), page.NextCursor
		}
		var names []string
		for line := range strings.Lines(c.Call("GET", "/audit/export?"+query, nil).Expect(200).Body) {
			event := api.AuditEvent{ClusterName: new("")}
			require.NoError(t, json.Unmarshal([]byte(line), &event))
			names = append(names, event.Action+":"+*event.ClusterName)
			exported = append(exported, event)
		}
		require.Equal(t, want, strings.Join(names, " "), query)
		sameID := func(a, b api.AuditEvent) bool { return a.ID == b.ID }
		require.True(t, slices.EqualFunc(listed, exported, sameID), query)
	}
	require.Equal(t, "Emile@example.com", *get[api.AuditPage](c, "/audit?action=cluster.delete").Items[0].Owner)

	for _, route := range []string{"/audit?", "/audit/export?"} {
		c.Call("GET", route+"action=setting", nil).Expect(400, "no action", "settings, ")
		c.Call("GET", route+"action=settings.edit", nil).Expect(400, "settings.restore, settings.save")
		c.Call("GET", route+"person=%00", nil).Expect(400, "NUL")
		c.Call("GET", route+"since=yesterday", nil).Expect(400, "since")
		c.Call("GET", route+"since=2021-01-01T00:00:00Z&until=2020-01-01T00:00:00Z", nil).Expect(400, "period")
		c.Call("GET", route+"cluster=other%ff", nil).Expect(422, "No cluster")
	}
}

// lateWriter lets the request's time run out once the reply has begun.
type lateWriter struct {
	http.ResponseWriter
	end context.CancelCauseFunc
}

func (w lateWriter) Write(text []byte) (int, error) {
	w.end(context.DeadlineExceeded)
	return w.ResponseWriter.Write(text)
}

func (w lateWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func TestAnAuditExportIsWholeOrVisiblyFails(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, apptest.Config{Wrap: func(router http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			ctx, end := context.WithCancelCause(r.Context())
			defer end(nil)
			if r.Header.Get("Late") != "" {
				w = lateWriter{w, end}
			}
			router.ServeHTTP(w, r.WithContext(ctx))
		})
	}})
	execute(t, c, `INSERT INTO audit_event (actor, action, detail)
		SELECT 'Load', 'login.end', '' FROM generate_series(1, 2001)`)
	const path = "/audit/export?person=load"
	require.Equal(t, 2001, strings.Count(c.Call("GET", path, nil).Expect(200).Body, "\n"))

	late := newRequest(t, c, "GET", api.BasePath+path, "", "X-API-KEY", c.Key, "Late", "yes")
	reply, err := c.Server.Client().Do(late)
	require.NoError(t, err)
	defer func() { _ = reply.Body.Close() }()
	received, err := io.ReadAll(reply.Body)
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
	lines := slices.Collect(strings.Lines(string(received)))
	require.Len(t, lines, 1001, "the first page is sent before the second is read")
	require.Contains(t, lines[1000], `{"error":"The export is incomplete. The request took too long`)
}
