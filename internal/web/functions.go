package web

import (
	"cmp"
	"fmt"
	"html/template"
	"regexp"
	"time"

	"github.com/Masterminds/sprig/v3"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/plaintext"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

var providerNames = map[values.Provider]string{
	values.AWS: "AWS", values.Azure: "Azure", values.GCP: "GCP", values.Scaleway: "Scaleway", values.Universal: "Universal",
}

var kindNames = map[plan.Kind]string{
	plan.InstallNA: "Install Node Autoscaler", plan.InstallWA: "Install Workload Autoscaler",
	plan.Upgrade: "Upgrade", plan.AutoUpgrade: "Unattended upgrade", plan.Uninstall: "Uninstall",
	plan.Status: "Status", plan.Adopt: "Adopt", plan.Rollback: "Roll back",
	plan.SendAutoscalerConfig: "Send autoscaler settings", plan.AutoApply: "Unattended apply",
}

var codeSpan = regexp.MustCompile("`([^`]+)`")

var functions = template.FuncMap{
	"asset":         assetPath,
	"dict":          sprig.FuncMap()["dict"],
	"join":          sprig.FuncMap()["join"],
	"label":         label,
	"editDiff":      editDiff,
	"editedFields":  editedFields,
	"setOf":         func(origin any) string { return values.Origin(fmt.Sprint(origin)).Set() },
	"proposalTitle": proposalTitle,
	"reword":        reword,
	"isOn":          func(choice *bool) bool { return *choice },
	"providers":     func() []values.Provider { return values.Providers },
	"providerName":  func(provider values.Provider) string { return providerNames[provider] },
	"kindName":      func(kind plan.Kind) string { return cmp.Or(kindNames[kind], string(kind)) },
	"count":         plaintext.Count,
	// prose marks up the `code` in a message, and escapes all of it.
	"prose": func(text string) template.HTML {
		return template.HTML(codeSpan.ReplaceAllString(template.HTMLEscapeString(text), "<code>$1</code>"))
	},
	"ago": func(then time.Time) string { return duration.ShortHumanDuration(max(time.Since(then), 0)) + " ago" },
	"took": func(start time.Time, end *time.Time) string {
		if end == nil {
			return ""
		}
		return fmt.Sprintf("%.1f s", end.Sub(start).Seconds())
	},
}
