package notify

import (
	"github.com/google/uuid"
	"github.com/riverqueue/river"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/jobs"
)

// maxFaults bounds how often a job may fail for the console's own reasons. A receiver's failures do not count.
const maxFaults = 1000

// deliveryJob is the arguments of the job that makes one delivery.
type deliveryJob struct {
	Delivery uuid.UUID `json:"delivery"`
	Webhook  uuid.UUID `json:"webhook"`
	// backlogged means that the webhook has many deliveries waiting.
	backlogged bool
}

func (deliveryJob) Kind() string { return "webhook_delivery" }

func (j deliveryJob) InsertOpts() river.InsertOpts {
	options := river.InsertOpts{Queue: jobs.Webhooks, MaxAttempts: maxFaults, Priority: river.PriorityDefault}
	if j.backlogged {
		options.Priority++
	}
	return options
}
