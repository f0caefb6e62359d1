package notify

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"syscall"
	"time"

	"github.com/google/uuid"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// answerTimeout leaves a job the time to store the attempt.
const answerTimeout = 10 * time.Second

// sender makes signed requests, as the Standard Webhooks specification has them.
type sender struct {
	client    *http.Client
	publicURL string
}

func newSender(publicURL string) sender {
	return sender{publicURL: publicURL, client: &http.Client{
		Timeout:       answerTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		// No answer is read past its headers, so its connection cannot serve again.
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true, MaxResponseHeaderBytes: 64 << 10,
		},
	}}
}

// send makes one attempt. Its error is the console's own, such as that it is stopping.
func (s sender) send(ctx context.Context, address, secret string, delivery Delivery) (Attempt, error) {
	started := time.Now()
	request, err := s.request(ctx, address, secret, delivery, started)
	if err != nil {
		return Attempt{}, fmt.Errorf("prepare delivery %s: %w", delivery.ID, err)
	}
	response, err := s.client.Do(request)
	attempt := Attempt{At: started, Milliseconds: time.Since(started).Milliseconds()}
	if err != nil {
		attempt.Error = explain(err)
		return attempt, ctx.Err()
	}
	_ = response.Body.Close() // Only the status counts.
	attempt.StatusCode = response.StatusCode
	switch response.StatusCode / 100 {
	case 2:
	case 3:
		attempt.Error = fmt.Sprintf("The receiver answered %d, and redirects are not followed.", response.StatusCode)
	default:
		attempt.Error = fmt.Sprintf("The receiver answered %d.", response.StatusCode)
	}
	return attempt, nil
}

func (s sender) request(
	ctx context.Context, address, secret string, delivery Delivery, now time.Time,
) (*http.Request, error) {
	body, err := json.Marshal(struct {
		Type      Type      `json:"type"`
		Timestamp time.Time `json:"timestamp"`
		Text      string    `json:"text"`
		Data      Data      `json:"data"`
	}{delivery.Type, delivery.CreatedAt.UTC(), s.withLink(delivery.Event), delivery.Data})
	if err != nil {
		return nil, err
	}
	signer, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		return nil, err
	}
	signature, err := signer.Sign(delivery.ID.String(), now, body)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return nil, errors.New("the stored URL is not valid") // The parser's own error quotes it.
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "cloudpilot-console")
	request.Header.Set(standardwebhooks.HeaderWebhookID, delivery.ID.String())
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	return request, nil
}

func (s sender) withLink(event Event) string {
	if page := event.Data.Page(); page != "" {
		return event.Text + " " + s.publicURL + page
	}
	return event.Text
}

// Page returns the path of the console's page that tells more, or "".
func (d Data) Page() string {
	switch {
	case d.ProposalID != 0:
		return fmt.Sprintf("/proposals/%d", d.ProposalID)
	case d.RolloutID != 0:
		return fmt.Sprintf("/rollouts/%d", d.RolloutID)
	case d.ClusterID == uuid.Nil:
		return ""
	case d.RunID != 0:
		return fmt.Sprintf("/clusters/%s/runs/%d", d.ClusterID, d.RunID)
	}
	return fmt.Sprintf("/clusters/%s", d.ClusterID)
}

// explain says why no answer came. An error's own text is never used, since it quotes the URL and may quote the
// receiver.
func explain(err error) string {
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "The receiver's host name could not be resolved."
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "The receiver's certificate is not trusted, has expired or is for another name."
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Sprintf("The receiver did not answer within %.0f seconds.", answerTimeout.Seconds())
	case errors.Is(err, syscall.ECONNREFUSED):
		return "The connection was refused."
	case errors.Is(err, http.ErrSchemeMismatch):
		return "The address starts with https, and the receiver speaks plain HTTP."
	}
	return "The connection failed, or ended without a valid answer."
}
