// Package demo fills an empty console with a fleet of sample records, through the calls that the API makes.
package demo

import (
	"context"
	"fmt"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/changeset"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/httpapi"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/label"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/valueset"
)

// filler holds what each step of Fill needs.
type filler struct {
	*httpapi.Server
	ctx context.Context
	// pipeline makes the records and their history.
	pipeline auth.Actor
}

// Fill adds the sample fleet to a console that has the sample releases.
func Fill(ctx context.Context, console *httpapi.Server) (err error) {
	f := &filler{Server: console, ctx: ctx}
	if f.pipeline, err = f.newKey("sample-pipeline", auth.Operator); err != nil {
		return err
	}
	if err := f.saveSets(); err != nil {
		return fmt.Errorf("save the sample value sets: %w", err)
	}
	for _, each := range samples {
		if err := f.add(each); err != nil {
			return fmt.Errorf("add %s: %w", each.record().Name, err)
		}
	}
	if err := f.propose(); err != nil {
		return fmt.Errorf("open the sample proposal: %w", err)
	}
	return nil
}

// newKey returns the actor of a key whose secret nobody gets.
func (f *filler) newKey(name string, role auth.Role) (auth.Actor, error) {
	key, err := f.Keys.Create(f.ctx, auth.Console, auth.NewKey{Name: name, Role: role})
	if err != nil {
		return auth.Actor{}, fmt.Errorf("make the key %s: %w", name, err)
	}
	return f.Keys.Resume(f.ctx, key.ID)
}

func (f *filler) saveSets() error {
	for _, set := range sampleSets {
		selector, err := label.ParseSelector(set.selector)
		if err != nil {
			return err
		}
		content := valueset.Content{
			Selector: selector, Priority: set.priority, NAValues: set.naValues, WAValues: set.waValues,
		}
		if _, err := f.Changes.SaveSet(f.ctx, f.pipeline, set.name, content, nil, changeset.Options{}); err != nil {
			return err
		}
	}
	return nil
}

func (f *filler) add(s sample) error {
	record := s.record()
	edit := changeset.ClusterEdit{ID: record.DeriveID(), Record: &record}
	_, err := f.Changes.Apply(f.ctx, f.pipeline, changeset.Request{Clusters: []changeset.ClusterEdit{edit}})
	if err != nil {
		return err
	}
	return s.story(&sampleCluster{filler: f, id: edit.ID, provider: s.provider, facts: emptyCluster()})
}
