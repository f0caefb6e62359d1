package fleetfile

import (
	"bytes"
	"errors"
	"fmt"
	"path"

	"go.yaml.in/yaml/v3"
	jsonyaml "sigs.k8s.io/yaml"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/overlay"
)

// Write returns the files of a fleet. The same fleet always gives the same bytes.
func Write(fleet Fleet) (Files, error) {
	clusterNames, setNames := map[string]string{}, map[string]string{}
	for _, each := range fleet.Clusters {
		clusterNames[each.Record.DeriveID().String()] = each.Record.Name
	}
	for _, each := range fleet.Sets {
		setNames[setID(each.Name)] = each.Name
	}
	clusterFolders, setFolders := folderNames(clusterNames), folderNames(setNames)
	all := Files{}
	for _, each := range fleet.Clusters {
		files, err := each.Files()
		if err != nil {
			return nil, err
		}
		all.add(path.Join(Clusters.Folder, clusterFolders[each.Record.DeriveID().String()]), files)
	}
	for _, each := range fleet.Sets {
		files, err := each.Files()
		if err != nil {
			return nil, err
		}
		all.add(path.Join(Sets.Folder, setFolders[setID(each.Name)]), files)
	}
	return all, nil
}

func (f Files) add(folder string, files Files) {
	for name, text := range files {
		f[path.Join(folder, name)] = text
	}
}

// Files returns the files of the cluster's folder, by name. A text that is unset has none, and "" an empty one.
func (c Cluster) Files() (Files, error) {
	files, rest := Files{}, c.Settings
	for field, name := range TextFiles {
		text := rest.TextField(field)
		if *text != nil {
			files[name] = **text
		}
		*text = nil
	}
	adopted := map[string]string{}
	for name, adoption := range rest.Adopted {
		adopted[string(name)] = adoption.Version
	}
	rest.Adopted, rest.NodeOverlays = nil, nil
	record, errRecord := marshal(recordFile{
		ClusterName: c.Record.Name, CloudProvider: string(c.Record.Provider),
		Region: c.Record.Region, AccountID: c.Record.AccountID,
		ProjectID: optional(c.Record.ProjectID), ClusterLocation: optional(c.Record.Location),
		Identity: optional(c.Record.Identity), ProviderClusterID: optional(c.Record.ProviderClusterID),
		HelmReleases: releasesFile{releaseFileOf(c.Record.NARelease), releaseFileOf(c.Record.WARelease)},
		Labels:       c.Record.Labels, Adopted: adopted,
	})
	settings, errSettings := jsonyaml.Marshal(rest)
	// The API version is not the target's, or a release could change the file.
	overlays, errOverlays := c.Settings.NodeOverlays.Manifest(overlay.KarpenterAPIVersion, false)
	if err := errors.Join(errRecord, errSettings, errOverlays); err != nil {
		return nil, fmt.Errorf("write the files of cluster %s: %w", c.Record.DeriveID(), err)
	}
	files[RecordFile] = record
	// A line can be added to a comment, and not to the {} that YAML writes for no settings.
	if files[SettingsFile] = string(settings); files[SettingsFile] == "{}\n" {
		files[SettingsFile] = NoSettings
	}
	if len(overlays) > 0 {
		files[OverlaysFile] = string(overlays)
	}
	return files, nil
}

// NoSettings is the settings file of a cluster that has none.
const NoSettings = "# Settings go here, such as channel or autoUpgrade. One that is left out is unset.\n"

func releaseFileOf(release component.Release) releaseFile {
	return releaseFile{optional(release.Name), optional(release.Namespace)}
}

// Files returns the files of the set's folder, by name.
func (s Set) Files() (Files, error) {
	head, err := marshal(setFile{Name: s.Name, Selector: new(s.Selector.String()), Priority: s.Priority})
	if err != nil {
		return nil, fmt.Errorf("write the files of value set %s: %w", s.Name, err)
	}
	files := Files{SetFile: head}
	for field, text := range map[check.Field]string{check.NAValues: s.NAValues, check.WAValues: s.WAValues} {
		if text != "" {
			files[TextFiles[field]] = text
		}
	}
	return files, nil
}

// marshal keeps the order of a struct's fields, so that the name comes first.
func marshal(value any) (string, error) {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(value), encoder.Close())
	return text.String(), err
}
