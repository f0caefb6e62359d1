package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
)

const (
	// testWait is far longer than a test takes, unless no replica is sending.
	testWait         = time.Minute
	testPollInterval = 250 * time.Millisecond
)

type webhookCommands struct {
	List       listWebhooks   `cmd:"" help:"List the webhooks, without the secret parts of their URLs."`
	Add        addWebhook     `cmd:"" help:"Add a webhook, and print its signing secret this once."`
	Show       showWebhook    `cmd:"" help:"Show a webhook, with its whole URL."`
	Test       testWebhook    `cmd:"" help:"Send a test, and wait for the receiver's answer."`
	Deliveries listDeliveries `cmd:"" help:"List a webhook's recent deliveries, newest first."`
	Delete     deleteWebhook  `cmd:"" help:"Delete a webhook, and stop its deliveries."`
}

func (webhookCommands) Help() string {
	return examples("webhooks add https://ops.example.com/hook --events run.failed,rollout.halted",
		"webhooks add - < chat-url.txt")
}

type webhookArgument struct {
	ID string `arg:"" name:"id" help:"The webhook's ID, as the list shows it."`
}

type listWebhooks struct{}

func (listWebhooks) Run(c *Client) error {
	found, err := collect[api.Webhook](0, func(cursor *string, size *int) (*http.Response, error) {
		return c.api.ListWebhooks(c.Context, &api.ListWebhooksParams{Cursor: cursor, Limit: size})
	})
	if err != nil {
		return err
	}
	return table(c.Session, found, "RECEIVER EVENTS ADDED ID", func(webhook api.Webhook) []any {
		return []any{webhook.Origin, cmp.Or(strings.Join(webhook.Events, ","), "all"), webhook.CreatedAt, webhook.ID}
	})
}

type addWebhook struct {
	Receiver string   `arg:"" help:"The receiver's URL, or - to read one that is a secret from standard input."`
	Events   []string `placeholder:"TYPE" help:"The types of event to send, such as run.failed. Default: all."`
}

func (a addWebhook) Run(c *Client) error {
	wanted := api.NewWebhook{URL: a.Receiver, Events: new(append([]string{}, a.Events...))}
	if a.Receiver == "-" {
		address, err := fileArgument{File: "-"}.read(c.Session)
		if err != nil {
			return err
		}
		wanted.URL = string(address)
	}
	made, err := data[api.Webhook](c.api.CreateWebhook(c.Context, wanted)) //nolint:bodyclose // data closes it.
	if err != nil {
		return err
	}
	c.remark("Added webhook %s. Its signing secret is shown this once.", made.ID)
	return c.print(made, "%s\n", valueOf(made.Secret))
}

type showWebhook struct{ webhookArgument }

func (s showWebhook) Run(c *Client) error {
	return c.describe(data[api.Webhook](c.api.GetWebhook(c.Context, s.ID))) //nolint:bodyclose // data closes it.
}

type deleteWebhook struct{ webhookArgument }

func (d deleteWebhook) Run(c *Client) error {
	_, err := data[any](c.api.DeleteWebhook(c.Context, d.ID)) //nolint:bodyclose // data closes it.
	return c.done(err, "Deleted %s.", d.ID)
}

type listDeliveries struct {
	webhookArgument
	limitFlag
}

func (l listDeliveries) Run(c *Client) error {
	found, err := c.deliveries(l.ID, l.Limit)
	if err != nil {
		return err
	}
	return table(c.Session, found, "WHEN TYPE STATUS ATTEMPTS LAST", func(delivery api.Delivery) []any {
		return []any{delivery.CreatedAt, delivery.Type, delivery.Status, len(delivery.Attempts), lastOutcome(delivery)}
	})
}

func (c *Client) deliveries(id string, limit int) (list[api.Delivery], error) {
	return collect[api.Delivery](limit, func(cursor *string, size *int) (*http.Response, error) {
		return c.api.ListDeliveries(c.Context, id, &api.ListDeliveriesParams{Cursor: cursor, Limit: size})
	})
}

func lastOutcome(delivery api.Delivery) string {
	if len(delivery.Attempts) == 0 {
		return ""
	}
	last := delivery.Attempts[len(delivery.Attempts)-1]
	return cmp.Or(valueOf(last.Error), fmt.Sprintf("The receiver answered %d.", valueOf(last.StatusCode)))
}

type testWebhook struct{ webhookArgument }

func (t testWebhook) Run(c *Client) error {
	test, err := data[api.Delivery](c.api.TestWebhook(c.Context, t.ID)) //nolint:bodyclose // data closes it.
	for deadline := time.After(testWait); err == nil && test.Status == api.DeliveryStatusPending; {
		select {
		case <-c.Context.Done():
			return c.Context.Err()
		case <-deadline:
			return exitError{ExitUnavailable, errors.New("the test has not been sent yet; `webhooks deliveries` will show it")}
		case <-time.After(testPollInterval):
		}
		var recent list[api.Delivery]
		recent, err = c.deliveries(t.ID, pageSize)
		if i := slices.IndexFunc(recent.Items, func(each api.Delivery) bool { return each.ID == test.ID }); i >= 0 {
			test = recent.Items[i]
		}
	}
	if err != nil {
		return err
	}
	if err := c.print(test, "%s: %s\n", test.Status, lastOutcome(test)); err != nil {
		return err
	}
	if test.Status == api.DeliveryStatusFailed {
		return ExitStatus(ExitRefused)
	}
	return nil
}
