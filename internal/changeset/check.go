package changeset

import (
	"context"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/preview"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// workerCount is how many clusters are checked at once. Its bound is that of their memory.
func workerCount() int { return min(runtime.GOMAXPROCS(0), 4) }

// check looks at every cluster that has not been checked as it now is. It holds no lock.
func (c *change) check(ctx context.Context) (_ Outcome, err error) {
	isFirst := c.published == nil && len(c.checked) == 0
	if c.published, err = c.releases.Catalog(ctx); err != nil {
		return Outcome{}, err
	}
	p, err := c.newPass(ctx, c.db.Queries)
	if err != nil {
		return Outcome{}, err
	}
	if isFirst && !c.checkTexts(ctx, p.outcome.Sets) {
		return p.finish()
	}
	leftOut := p.sample()
	err = p.eachBatch(ctx, func(targets []target, looked int) error {
		return p.checkBatch(ctx, c.unchecked(targets), looked)
	})
	if err != nil {
		return Outcome{}, err
	}
	p.outcome.Affected += leftOut
	return p.finish()
}

// sample keeps as many clusters as were asked for. IDs are hashes, so the first few are a fair mix.
func (p *pass) sample() (leftOut int) {
	size := p.request.Sample
	if size == 0 || size >= len(p.ids) || !p.request.DryRun || len(p.request.Clusters) > 0 {
		return 0
	}
	leftOut, p.ids, p.outcome.Sampled = len(p.ids)-size, p.ids[:size], size
	return leftOut
}

// checkTexts checks the new texts of sets by themselves, since a set may match no cluster yet.
// It reports whether they are fit to store.
func (c *change) checkTexts(ctx context.Context, sets []SetResult) (fit bool) {
	var findings []check.Finding
	for _, set := range sets {
		for _, name := range component.All {
			if text := set.After.Values(name); text != set.Before.Values(name) {
				stored := values.Stored{Origin: values.SetOrigin(set.After.Name), Text: text}
				findings = append(findings, check.SetText(ctx, name, stored)...)
			}
		}
	}
	c.report.Add(preview.ClusterName{}, preview.Difference{Findings: findings})
	return !slices.ContainsFunc(findings, Options{Force: true}.blocks)
}

func (c *change) unchecked(targets []target) []target {
	return slices.DeleteFunc(slices.Clone(targets), func(t target) bool {
		fingerprint, wasChecked := c.checked[t.Before.ID]
		return !t.needsCheck() || wasChecked && fingerprint == t.fingerprint()
	})
}

// checkBatch checks clusters side by side. Requests take turns at the workers, so a large one holds up no other.
func (p *pass) checkBatch(ctx context.Context, targets []target, looked int) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cap(p.workers))
	var mutex sync.Mutex
	done := looked - len(targets)
	p.progress(done)
	for _, t := range targets {
		group.Go(func() error {
			select {
			case p.workers <- struct{}{}:
				defer func() { <-p.workers }()
			case <-ctx.Done():
				return ctx.Err()
			}
			difference, err := p.compare(ctx, t)
			if err != nil {
				return err
			}
			mutex.Lock()
			defer mutex.Unlock()
			p.note(t, difference)
			done++
			p.progress(done)
			return nil
		})
	}
	return group.Wait()
}

func (p *pass) progress(done int) {
	if p.request.Progress != nil {
		p.request.Progress(done, len(p.ids))
	}
}

func (p *pass) compare(ctx context.Context, t target) (preview.Difference, error) {
	before, after := t.Before.Resolve(p.published), t.After.Resolve(p.published)
	difference, err := p.checker.Compare(ctx, p.queries, t.After.Cluster, before, after)
	difference.Findings = append(t.answersFor(difference), t.findings...)
	return difference, err
}

// Stopping checks one cluster's change within the caller's transaction, and returns the first finding that stops it.
func (s *Service) Stopping(ctx context.Context, tx *db.Queries, published catalog.Catalog, result ClusterResult, force bool,
) (*check.Finding, error) {
	p := &pass{change: &change{Service: s, published: published}, queries: tx}
	difference, err := p.compare(ctx, target{ClusterResult: result, valuesDiffer: result.getsOtherValues(published)})
	if at := slices.IndexFunc(difference.Findings, Options{Force: force}.blocks); at >= 0 && err == nil {
		return &difference.Findings[at], nil
	}
	return nil, err
}

// answersFor returns the findings of a cluster that count for the change.
func (t target) answersFor(difference preview.Difference) []check.Finding {
	findings := difference.Findings
	switch {
	// A bare record has to exist before it can be given what its sets need.
	case t.Added && len(t.After.Labels) == 0 && !t.SettingsChanged:
		for i := range findings {
			if findings[i].IsError() {
				findings[i].Severity = check.Warning
			}
		}
	// An older error may keep the chart from rendering, and so hide one in the new values.
	case !t.Added && t.valuesDiffer:
		for _, finding := range difference.Older {
			finding.Message += " This error is older than the change, and may hide others."
			findings = append(findings, finding)
		}
	}
	return findings
}

// note keeps what a check found. A cluster that is checked again adds only what stops the change, so as to count once.
func (c *change) note(t target, difference preview.Difference) {
	if _, again := c.checked[t.Before.ID]; again {
		passes := func(finding check.Finding) bool { return !c.request.blocks(finding) }
		difference = preview.Difference{Findings: slices.DeleteFunc(difference.Findings, passes)}
	}
	c.checked[t.Before.ID] = t.fingerprint()
	c.report.Add(preview.ClusterName{ID: t.Before.ID, Name: t.Before.Name}, difference)
}

// finish returns the outcome with all that has been found, and the refusal if that stops the change.
func (p *pass) finish() (Outcome, error) {
	p.outcome.Report = p.report.Sorted()
	return p.outcome, p.request.rejection(p.outcome)
}
