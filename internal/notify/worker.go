package notify

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/riverqueue/river"
	"github.com/rs/zerolog"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
)

const (
	firstRetry   = time.Second
	longestRetry = time.Hour
	// retryFor outlasts a receiver that is away for a weekend.
	retryFor = 72 * time.Hour
	// longestPause bounds the wait of a job that could not try: its webhook was busy, or the console at fault.
	longestPause = time.Minute
)

// Worker makes deliveries for River.
//
// A job whose receiver fails snoozes, and returns no error. So River counts only the console's own faults, and a job
// that was lost with its replica is due again at once, however long its receiver has been failing.
type Worker struct {
	river.WorkerDefaults[deliveryJob]
	db      *postgres.DB
	sender  sender
	limiter limiter
	metrics metrics
	log     zerolog.Logger
}

// NewWorker returns the worker of one replica. Links in events start with publicURL.
func NewWorker(database *postgres.DB, publicURL string, log zerolog.Logger) *Worker {
	return &Worker{db: database, sender: newSender(publicURL), metrics: newMetrics(), log: log}
}

// Work makes one attempt. It holds no database connection while it waits for the receiver.
func (w *Worker) Work(ctx context.Context, job *river.Job[deliveryJob]) error {
	release, ok := w.limiter.acquire(job.Args.Webhook)
	if !ok {
		return river.JobSnooze(busyPause(time.Since(job.CreatedAt)))
	}
	defer release()
	row, err := w.db.WebhookDeliveryGetPending(ctx, job.Args.Delivery)
	if postgres.NoRow(err) {
		return nil // Its webhook was deleted, or it was made and only the job's end was lost.
	} else if err != nil {
		return fmt.Errorf("read delivery %s: %w", job.Args.Delivery, err)
	}
	delivery, err := deliveryOf(row.WebhookDelivery)
	if err != nil {
		return err
	}
	webhook, err := unseal(w.db.Keys(), db.Webhook{ID: row.WebhookDelivery.WebhookID, Url: row.Url, Secret: row.Secret})
	if err != nil {
		return err
	}
	attempt, err := w.sender.send(ctx, webhook.Url, webhook.Secret, delivery)
	if err != nil {
		return err
	}
	delivery = delivery.after(attempt)
	if err := w.store(ctx, delivery); err != nil {
		return err
	}
	w.metrics.count(delivery)
	// The first failure and the last are enough, since the delivery lists them all.
	if delivery.Status == Failed || delivery.Status == Pending && len(delivery.Attempts) == 1 {
		w.log.Warn().Stringer("webhook", job.Args.Webhook).Stringer("delivery", delivery.ID).Str("cause", attempt.Error).
			Bool("retrying", delivery.Status == Pending).Msg("a webhook's receiver did not take an event")
	}
	if delivery.Status == Pending {
		return river.JobSnooze(max(time.Until(*delivery.NextAttemptAt), 0))
	}
	return nil
}

// NextRetry is for a job that met a fault of the console, or was lost with its replica.
func (*Worker) NextRetry(job *river.Job[deliveryJob]) time.Time {
	return time.Now().Add(min(time.Duration(job.Attempt)*time.Second, longestPause))
}

func (w *Worker) store(ctx context.Context, delivery Delivery) error {
	attempt, err := json.Marshal(delivery.LastAttempt())
	if err != nil {
		return fmt.Errorf("encode an attempt: %w", err)
	}
	err = w.db.WebhookDeliveryAddAttempt(ctx, db.WebhookDeliveryAddAttemptParams{
		ID: delivery.ID, Attempt: attempt, Status: string(delivery.Status), NextAttemptAt: delivery.NextAttemptAt,
	})
	if err != nil {
		return fmt.Errorf("store an attempt of delivery %s: %w", delivery.ID, err)
	}
	return nil
}

// after returns the delivery as an attempt leaves it.
func (d Delivery) after(attempt Attempt) Delivery {
	d.Attempts, d.NextAttemptAt = append(d.Attempts, attempt), nil
	switch {
	case attempt.Error == "":
		d.Status = Delivered
	case d.Type == Test || attempt.At.Sub(d.CreatedAt) >= retryFor:
		d.Status = Failed
	default:
		ended := attempt.At.Add(time.Duration(attempt.Milliseconds) * time.Millisecond)
		d.NextAttemptAt = new(ended.Add(backoff(len(d.Attempts))))
	}
	return d
}

// backoff doubles with each failure. Up to a tenth more is random, so that events which failed together part.
func backoff(failures int) time.Duration {
	wait := firstRetry
	for range failures - 1 {
		wait = min(2*wait, longestRetry)
	}
	return wait + rand.N(wait/10)
}

// busyPause grows with a job's age, so that a long backlog costs the database little.
func busyPause(age time.Duration) time.Duration {
	pause := min(max(age/10, time.Second), longestPause)
	return pause/2 + rand.N(pause/2)
}
