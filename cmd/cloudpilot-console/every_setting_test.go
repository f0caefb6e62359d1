package main

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
)

var (
	// sampleValues has a valid value for each setting that is not a switch.
	sampleValues = apptest.Object{
		"preRunCommand": "echo pre\n", "postRunCommand": "echo post\n",
		"naValues": "podAnnotations: {a: b}\n", "waValues": "# none\n",
		"storageClass": "gp3", "imageSource": "registry.example.com", "channel": "development",
		"targetRelease": "0.8.0", "onDrift": "stop", "discount": 0.5,
	}
	// withOwnRoutes are in no draft.
	withOwnRoutes = []string{"adopted", "nodeOverlays", "autoscalerConfig"}
	// onlyForTerraform have no flag.
	onlyForTerraform = []string{
		"enableNodeRepair", "enableDiskMonitor", "enableNodePoolDecommission", "enableWorkloadMinNonSpot",
		"maintenanceEnabled", "discount",
	}
)

// everySetting gives a value to each field of settings.Settings that a draft can set.
func everySetting(t *testing.T) apptest.Object {
	t.Helper()
	all := apptest.Object{}
	for field := range reflect.TypeFor[settings.Settings]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.Type == reflect.TypeFor[*bool]() {
			all[name] = true
		} else if !slices.Contains(withOwnRoutes, name) {
			require.Contains(t, sampleValues, name, "a new setting needs a sample value")
			all[name] = sampleValues[name]
		}
	}
	return all
}

var wordStart = regexp.MustCompile(`([a-z])([A-Z])`)

// flagOf turns autoApply into auto-apply, and preRunCommand into pre-run.
func flagOf(setting string) string {
	return strings.ToLower(wordStart.ReplaceAllString(strings.TrimSuffix(setting, "Command"), "$1-$2"))
}

func TestEverySettingPassesThroughTheAPIAFolderAndTheClient(t *testing.T) {
	t.Parallel()
	u, console, id := connect(t)
	stored := func() apptest.Object {
		found := apptest.Data[apptest.Object](console.Call("GET", "/clusters/"+id+"/setting", nil))
		delete(found, "revision")
		return found
	}
	all := everySetting(t)

	// One at a time, so that two which are mixed up fail too.
	saved, nulls := apptest.Object{}, apptest.Object{}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		saved[name], nulls[name] = all[name], nil
		console.Save(id, apptest.Object{name: all[name]})
		require.Equal(t, saved, stored(), "after saving %s through the API", name)
	}

	u.run(0, "export fleet")
	console.Save(id, nulls)
	require.Empty(t, stored(), "after unsetting all through the API")
	u.run(0, "apply fleet")
	require.Equal(t, all, stored(), "after export and apply")

	var names, flags []string
	afterSet, afterUnset := apptest.Object{}, apptest.Object{}
	for name, value := range all {
		flag := flagOf(name)
		if slices.Contains(onlyForTerraform, name) {
			afterUnset[name], afterSet[name] = value, value
			continue
		}
		names = append(names, flag)
		if strings.HasSuffix(name, "Command") { // It is set by a verb of its own.
			continue
		}
		afterSet[name] = value
		if strings.HasSuffix(name, "Values") {
			u.write(flag, fmt.Sprint(value))
			value = flag
		}
		flags = append(flags, fmt.Sprintf("--%s=%v", flag, value))
	}
	u.run(0, "settings set prod --unset "+strings.Join(names, ","))
	require.Equal(t, afterUnset, stored(), "after --unset")
	u.run(0, "settings set prod "+strings.Join(flags, " "))
	require.Equal(t, afterSet, stored(), "after the flags")
}
