package fleetfile

import (
	"path"
	"reflect"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/clusterautoscaler"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/label"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

func (r *reader) cluster(folder string) (found Cluster, ok bool) {
	before := len(r.findings)
	found.Folder = folder
	found.Record, found.places = r.record(path.Join(folder, RecordFile))
	found.Settings = r.settings(path.Join(folder, SettingsFile), found.Record.Provider)
	for field := range TextFiles {
		*found.Settings.TextField(field) = r.text(folder, field)
	}
	found.Settings.NodeOverlays, found.overlays = r.overlays(path.Join(folder, OverlaysFile))
	return found, len(r.findings) == before && before < maxFindings
}

func (r *reader) record(file string) (cluster.Record, map[string]Place) {
	var written recordFile
	d := r.open(file)
	if !d.read(&written, homes) {
		return cluster.Record{}, nil
	}
	record := cluster.Record{
		Name: written.ClusterName, Provider: values.Provider(written.CloudProvider),
		Region: written.Region, AccountID: written.AccountID,
		ProjectID: valueOf(written.ProjectID), Location: valueOf(written.ClusterLocation),
		Identity: valueOf(written.Identity), ProviderClusterID: valueOf(written.ProviderClusterID),
		NARelease: written.HelmReleases.NA.release(), WARelease: written.HelmReleases.WA.release(),
		Labels: written.Labels,
	}
	d.validateLabels(record.Labels)
	d.validateRecord(record)
	if record.Name != "" {
		d.claim(Clusters, record.DeriveID().String(), string(values.ClusterName))
	}
	places := map[string]Place{}
	for name, key := range d.keys {
		places[name] = d.place(key)
	}
	return record, places
}

// PlaceOf returns where the record's file has a key, such as labels.env. If it has none, that is the file's start.
func (c Cluster) PlaceOf(key string) (at Place, found bool) {
	at, found = c.places[key]
	at.File = path.Join(c.Folder, RecordFile)
	return at, found
}

func (f releaseFile) release() component.Release {
	return component.Release{Name: valueOf(f.Name), Namespace: valueOf(f.Namespace)}
}

// validateRecord tries each field in a record that is otherwise right, since a record reports only its first mistake.
func (d *document) validateRecord(record cluster.Record) {
	right := cluster.Record{Name: "a", Provider: values.Universal, Region: "a", AccountID: "a", ProjectID: "a"}
	try := func(field values.Field, set func(*cluster.Record)) bool {
		tried := right
		set(&tried)
		return d.validate(string(field), tried.Validate())
	}
	// The other fields' rules depend on the provider.
	knownProvider := try(values.CloudProvider, func(r *cluster.Record) { r.Provider = record.Provider })
	if knownProvider {
		right.Provider = record.Provider
	}
	try(values.ClusterName, func(r *cluster.Record) { r.Name = record.Name })
	try(values.Region, func(r *cluster.Record) { r.Region = record.Region })
	try(values.AccountID, func(r *cluster.Record) { r.AccountID = record.AccountID })
	try(values.ProjectID, func(r *cluster.Record) { r.ProjectID = record.ProjectID })
	try(values.ClusterLocation, func(r *cluster.Record) { r.Location = record.Location })
	try(values.Identity, func(r *cluster.Record) { r.Identity = record.Identity })
	try(values.ProviderClusterID, func(r *cluster.Record) { r.ProviderClusterID = record.ProviderClusterID })
	if knownProvider {
		try("helmReleases", func(r *cluster.Record) { r.NARelease, r.WARelease = record.NARelease, record.WARelease })
	}
}

func (d *document) validateLabels(labels label.Set) {
	eachRight := true
	for _, key := range labels.Keys() {
		at := "labels." + key
		if err := (label.Set{key: ""}).Validate(); err != nil {
			d.refuseAt(d.keys[at], "%v", err)
			eachRight = false
		} else if !d.validate(at, label.Set{key: labels[key]}.Validate()) {
			eachRight = false
		}
	}
	if eachRight {
		d.validate("labels", labels.Validate())
	}
}

// homes names the file for each field of a record and each setting.
var homes = func() map[string]string {
	files := map[string]string{}
	for _, name := range jsonNames(reflect.TypeFor[settings.Settings]()) {
		files[name] = SettingsFile
	}
	for _, name := range jsonNames(reflect.TypeFor[recordFile]()) {
		files[name] = RecordFile
	}
	for field, file := range TextFiles {
		files[string(field)] = file
	}
	files["nodeOverlays"] = OverlaysFile
	return files
}()

func (r *reader) settings(file string, provider values.Provider) (written settings.Settings) {
	d := r.open(file)
	if !d.read(&written, homes) {
		return settings.Settings{}
	}
	for name, alone := range eachField(written) {
		d.validate(name, alone.Validate(r.published))
	}
	for name, alone := range eachField(written.Autoscaler) {
		_, err := alone.Apply(clusterautoscaler.Patch{}, provider)
		d.validate("autoscalerConfig."+name, err)
	}
	// This drops the words that mean "not set". A refusal has its finding above.
	written.Autoscaler, _ = written.Autoscaler.Apply(clusterautoscaler.Patch{}, provider)
	return written
}

// eachField returns, for each field of a struct that is set, a struct with that field alone.
func eachField[T any](whole T) map[string]T {
	parts := map[string]T{}
	for i, name := range jsonNames(reflect.TypeFor[T]()) {
		if field := reflect.ValueOf(whole).Field(i); !field.IsZero() {
			var alone T
			reflect.ValueOf(&alone).Elem().Field(i).Set(field)
			parts[name] = alone
		}
	}
	return parts
}
