package cli

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
)

type auditCommands struct {
	List   listAudit   `cmd:"" default:"withargs" help:"List who did what, newest first. This is the default."`
	Show   showAudit   `cmd:"" help:"Show one event, with its diff."`
	Export exportAudit `cmd:"" help:"Print every event that matches as JSON lines, newest first."`
}

func (auditCommands) Help() string {
	return examples("audit --cluster prod --action settings", "audit show 42",
		"audit export --person ada@example.com --since 2030-01-01 > audit.jsonl")
}

type auditFilters struct {
	Person  *string `help:"Only what was done by this key's name, owner or email address."`
	Cluster *string `help:"Only what reached a cluster with this name or ID, even a deleted one."`
	Action  *string `help:"Only this action, such as settings.save, or its family, such as settings."`
	Since   *moment `placeholder:"TIME" help:"From this date or RFC 3339 time on, or this long ago, such as 24h."`
	Until   *moment `placeholder:"TIME" help:"Only before this time, which is given in the same ways."`
}

// moment is a flag's time. A date means its start in the local zone, which is the one that tables show.
type moment time.Time

func (m *moment) UnmarshalText(text []byte) error {
	if ago, err := time.ParseDuration(string(text)); err == nil && ago >= 0 {
		*m = moment(time.Now().Add(-ago))
		return nil
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, time.DateOnly} {
		if parsed, err := time.ParseInLocation(layout, string(text), time.Local); err == nil {
			*m = moment(parsed)
			return nil
		}
	}
	return fmt.Errorf("%q is not a time such as 2030-01-31, 2030-01-31T12:00:00Z or 24h", text)
}

type listAudit struct {
	auditFilters
	limitFlag
}

func (l listAudit) Run(c *Client) error {
	found, err := collect[api.AuditEvent](l.Limit, func(cursor *string, size *int) (*http.Response, error) {
		return c.api.ListAuditEvents(c.Context, &api.ListAuditEventsParams{
			Person: l.Person, Cluster: l.Cluster, Action: l.Action,
			Since: (*time.Time)(l.Since), Until: (*time.Time)(l.Until), Cursor: cursor, Limit: size,
		})
	})
	if err != nil {
		return err
	}
	return table(c.Session, found, "WHEN WHO ACTION CLUSTER DETAIL ID", func(event api.AuditEvent) []any {
		return []any{event.Time, personOf(event), event.Action, clusterOf(event), summaryOf(event), event.ID}
	})
}

func personOf(event api.AuditEvent) string {
	person := event.Actor
	if owner := valueOf(event.Owner); owner != "" && owner != person {
		person += " (" + owner + ")"
	}
	return printable(authorText(person, event.Approver))
}

func clusterOf(event api.AuditEvent) string {
	name := printable(cmp.Or(valueOf(event.ClusterName), valueOf(event.ClusterID)))
	if valueOf(event.ClusterDeleted) {
		return name + " (deleted)"
	}
	return name
}

func summaryOf(event api.AuditEvent) string {
	return printable(cmp.Or(valueOf(event.Summary), event.Detail))
}

type showAudit struct {
	ID string `arg:"" name:"id" help:"The event's ID, as the list shows it."`
}

func (s showAudit) Run(c *Client) error {
	entry, err := data[api.AuditEntry](c.api.GetAuditEvent(c.Context, s.ID)) //nolint:bodyclose // data closes it.
	if err != nil {
		return err
	}
	event := entry.Event
	text := fmt.Sprintf("%s\nBy %s, at %s", summaryOf(event), personOf(event), event.Time.Local().Format(time.DateTime))
	if event.ClusterID != nil {
		text += ", on " + clusterOf(event)
	}
	if event.Link != nil {
		text += "\n" + c.address + printable(*event.Link)
	} else if event.Ref != nil {
		text += "\nWhat it refers to is no longer kept."
	}
	return c.print(entry, "%s\n%s", text, printableLines(diffText(entry.Changes)))
}

type exportAudit struct{ auditFilters }

func (e exportAudit) Run(c *Client) error {
	response, err := c.api.ExportAuditEvents(c.Context, &api.ExportAuditEventsParams{
		Person: e.Person, Cluster: e.Cluster, Action: e.Action,
		Since: (*time.Time)(e.Since), Until: (*time.Time)(e.Until),
	})
	if err != nil || response.StatusCode != http.StatusOK ||
		response.Header.Get("Content-Type") != "application/jsonl" {
		_, err = body(response, err)
		return cmp.Or[error](err, exitError{ExitUnavailable, errors.New("something other than the console answered")})
	}
	defer func() { _ = response.Body.Close() }()
	return copyEvents(c.Out, response.Body)
}

// copyEvents copies whole lines, and fails unless the export came to its end.
func copyEvents(out io.Writer, export io.Reader) error {
	for lines := bufio.NewReader(export); ; {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) && len(line) == 0 {
			return nil
		}
		var failure api.AuditExportFailure
		if err = cmp.Or(err, json.Unmarshal(line, &failure)); err != nil {
			return exitError{ExitUnavailable, fmt.Errorf("the export is incomplete: %w", err)}
		} else if failure.Error != "" {
			return exitError{ExitUnavailable, errors.New(failure.Error)}
		}
		if _, err := out.Write(line); err != nil {
			return fmt.Errorf("write the export: %w", err)
		}
	}
}
