package notify_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/run"
)

// watched is a cluster whose runs a test reports itself, and a webhook that wants everything.
type watched struct {
	console
	id, kubeSystemUID string
	webhook           api.Webhook
	told              int
}

func watch(t *testing.T) *watched {
	address, c := newReceiver(t, nil).URL, start(t, apptest.Config{})
	id := c.AddCluster("universal", "demo")
	return &watched{console: c, id: id, kubeSystemUID: uuid.NewString(), webhook: c.addWebhook(address)}
}

// requireNews checks the texts of the events since its last call.
func (w *watched) requireNews(texts ...string) {
	w.t.Helper()
	all := w.deliveries(w.webhook)
	var news []string
	for _, delivery := range slices.Backward(all[:len(all)-w.told]) {
		news = append(news, delivery.Type+": "+delivery.Text)
	}
	w.told = len(all)
	require.Equal(w.t, texts, news)
}

func (w *watched) post(route, token string, body any) apptest.Reply {
	w.t.Helper()
	encoded, err := json.Marshal(body)
	require.NoError(w.t, err)
	address := w.Server.URL + api.BasePath + "/installer/" + route
	request, err := http.NewRequestWithContext(w.t.Context(), "POST", address, bytes.NewReader(encoded))
	require.NoError(w.t, err)
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
	return w.Do(request)
}

func (w *watched) command(kind plan.Kind) (token string, variables protocol.Variables) {
	w.t.Helper()
	routes := map[plan.Kind]string{
		plan.InstallWA: "/workloadautoscaler/sh?cluster_id=" + w.id, plan.Status: "/clusters/" + w.id + "/status/sh",
	}
	command := apptest.Data[string](w.Call("GET", routes[kind], nil))
	pin := component.WA.Spec().PinVariable
	return apptest.Exported(command, "CLOUDPILOT_TOKEN"), protocol.Variables{pin: apptest.Exported(command, pin)}
}

type reporter struct {
	*watched
	credential string
	journal    protocol.Journal
}

func (w *watched) start(kind plan.Kind, switches ...string) *reporter {
	w.t.Helper()
	token, variables := w.command(kind)
	variables["ENABLE_NODE_AGENT"] = "false"
	for _, name := range switches {
		variables[name] = "true"
	}
	reply := w.post("start", token, protocol.StartRequest{Version: protocol.Version, Variables: variables})
	return &reporter{watched: w, credential: apptest.Data[protocol.Started](reply).Credential}
}

func (r *reporter) look(seen plan.Observation) apptest.Reply {
	r.t.Helper()
	return r.post("plan", r.credential, plan.Facts{
		KubeSystemUID: r.kubeSystemUID, Seen: map[component.Name]plan.Observation{component.WA: seen},
		StorageClasses: []plan.StorageClass{{Name: "standard", IsDefault: true, BindingMode: "WaitForFirstConsumer"}},
	})
}

func (r *reporter) approve(seen plan.Observation) *reporter {
	r.t.Helper()
	r.look(seen).Expect(200)
	r.post("approve", r.credential, protocol.ApproveRequest{KubeSystemUID: r.kubeSystemUID}).Expect(200)
	return r
}

// report sends each event in a report of its own.
func (r *reporter) report(events ...protocol.Event) {
	r.t.Helper()
	for _, event := range events {
		r.journal.Events = append(r.journal.Events, event)
		r.post("progress", r.credential, r.journal).Expect(200)
	}
}

func (w *watched) status(seen plan.Observation) {
	w.t.Helper()
	status := w.start(plan.Status)
	status.look(seen).Expect(200)
	status.report(ended)
}

func observed(seen plan.Observation) protocol.Event {
	return protocol.Event{Type: protocol.Observed, Component: component.WA, Seen: &seen}
}

var (
	well    = plan.Observation{Status: "deployed", Version: "0.5.0", Revision: 1}
	unready = plan.Observation{Status: "deployed", Version: "0.5.0", Revision: 1, Unready: []string{"Deployment/hunter2"}}
	edited  = plan.Observation{
		Status: "deployed", Version: "0.5.0", Revision: 1, Drift: []plan.Drift{{Object: "Release/wa", Path: "hunter2"}},
	}

	changing = protocol.Event{Type: protocol.Changing, Number: 1}
	applied  = protocol.Event{Type: protocol.Applied, Number: 1}
	ended    = protocol.Event{Type: protocol.End}
	failed   = protocol.Event{Type: protocol.End, Number: 1}
)

const (
	isUnhealthy = "cluster.unhealthy: Cluster demo is unhealthy: Workload Autoscaler."
	hasDrifted  = "cluster.drifted: Cluster demo has drifted from what was last applied: Workload Autoscaler."
)

func TestAConditionIsSentWhenItBegins(t *testing.T) {
	t.Parallel()
	w := watch(t)
	w.start(plan.InstallWA).approve(plan.Observation{}).report(changing, observed(unready), applied, observed(well), ended)
	w.requireNews()

	w.status(edited)
	w.status(edited)
	w.requireNews(hasDrifted)
	w.status(unready)
	w.status(unready)
	w.requireNews(isUnhealthy)

	// Between the last two reports its state says that all is well.
	w.start(plan.InstallWA).approve(unready).report(changing, applied, observed(unready), ended)
	w.requireNews()

	w.start(plan.InstallWA).approve(unready).report(changing, applied, observed(edited), ended)
	w.requireNews(hasDrifted)

	w.Call("DELETE", "/clusters/"+w.id+"/binding", nil).Expect(200)
	w.status(edited)
	w.requireNews(hasDrifted)
}

func TestAFailedRunIsSentWithoutItsMessages(t *testing.T) {
	t.Parallel()
	w := watch(t)
	w.start(plan.InstallWA, "CLOUDPILOT_PLAN").report(failed)
	turnedAway, holder := w.start(plan.InstallWA), w.start(plan.InstallWA).approve(plan.Observation{})
	turnedAway.look(plan.Observation{}).Expect(409, "Another run")
	turnedAway.report(failed)
	w.requireNews()

	holder.report(protocol.Event{Type: protocol.Step, Text: "hunter2"},
		protocol.Event{Type: protocol.Failure, Text: "hunter2"}, failed, failed)
	w.requireNews("run.failed: Run 3 (install-wa) failed on cluster demo.")
	w.await("SELECT event->'data' = $1 FROM webhook_delivery",
		object{"clusterID": w.id, "clusterName": "demo", "runID": 3, "kind": "install-wa", "components": []string{"wa"}})

	token, variables := w.command(plan.InstallWA)
	w.Report("pre-run-failed", token, variables).Expect(200)
	w.requireNews("run.failed: Run 4 (install-wa) failed on cluster demo.")

	started := w.Report("start", token, variables).Expect(200).Body
	credential := regexp.MustCompile(`\ncredential (\S+)`).FindStringSubmatch(started)[1]
	w.Report("progress", credential, map[string]string{"journal": "0 end 1\n"}).Expect(200)
	w.requireNews("run.failed: Run 5 (install-wa) failed on cluster demo.")
}

func TestAStalledRunIsSentOnceAndNotForAnOutage(t *testing.T) {
	t.Parallel()
	w := watch(t)
	w.start(plan.InstallWA).approve(plan.Observation{}).report(changing, observed(unready))
	w.start(plan.Status).report(ended)
	w.execute("UPDATE run SET reported_at = now() - interval '31 seconds'")
	w.start(plan.Status)
	replicas, now := []*run.StallWatch{{DB: w.DB}, {DB: w.DB}}, time.Now()
	sweepFor := func(seconds time.Duration) {
		for until := now.Add(seconds * time.Second); now.Before(until); now = now.Add(5 * time.Second) {
			for _, replica := range replicas {
				require.NoError(t, replica.Sweep(t.Context(), now))
			}
		}
	}

	sweepFor(25)
	now = now.Add(time.Minute)
	sweepFor(25)
	w.requireNews()

	sweepFor(25)
	w.requireNews("run.stalled: Run 1 (install-wa) has stopped reporting on cluster demo.", isUnhealthy)

	// A run that another has watched in vain needs no such wait.
	w.execute("UPDATE run SET presumed_dead = true WHERE id = 3")
	w.RunBackground()
	w.await("SELECT stall_announced FROM run WHERE id = 3")
	w.requireNews("run.stalled: Run 3 (status) has stopped reporting on cluster demo.")
}
