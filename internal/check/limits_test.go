package check_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

func na(yaml string) string { return "export CLOUDPILOT_NA_HELM_VALUES='" + yaml + "'\n" }
func wa(yaml string) string { return "export CLOUDPILOT_WA_HELM_VALUES='" + yaml + "'\n" }

// both gives one text to both charts, so that it counts only once against the size of Pre Run.
func both(yaml string) string {
	return na(yaml) + `export CLOUDPILOT_WA_HELM_VALUES="$CLOUDPILOT_NA_HELM_VALUES"`
}

// numbered repeats a text, with a new name in the place of each #.
func numbered(count int, text string) string {
	var all strings.Builder
	for i := range count {
		all.WriteString(strings.ReplaceAll(text, "#", fmt.Sprintf("k%x", i)))
	}
	return all.String()
}

// tower returns anchors of which each names the one before it nine times.
func tower(base, format string) string {
	text := "a0: &a0 " + base + "\n"
	for i := 1; i < 12; i++ {
		text += fmt.Sprintf("a%d: &a%[1]d "+format+"\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	return text
}

// hostile maps a name to a costly text, and the code that it must get, if any.
var hostile = map[string]struct {
	text string
	code check.Code
}{
	"Doubling":          {na("a") + strings.Repeat("CLOUDPILOT_NA_HELM_VALUES+=$CLOUDPILOT_NA_HELM_VALUES\n", 800), check.TooLarge},
	"Copying":           {"A=a\n" + strings.Repeat("A+=$A\n", 15) + numbered(4000, "#=$A\n") + "export CLOUDPILOT_NA_HELM_VALUES=$A", check.TooLarge},
	"ManyVariables":     {numbered(1800, "CLOUDPILOT_NA_HELM_#=\n"), ""},
	"ManyProfiles":      {strings.Repeat("AWS_PROFILE=a\n", 3400), check.TerraformRewrite},
	"Aliases":           {both(tower("[a]", "[%s]")), check.TooLarge},
	"MergeKeys":         {both(tower("{}", "{<<: [%s]}")), check.TooLarge},
	"AliasOfItself":     {both("a: &a [*a]"), check.TooLarge},
	"AliasedText":       {both("a: &a " + strings.Repeat("x", 20_000) + "\nb: [" + strings.Repeat("*a,", 5000) + "]"), check.TooLarge},
	"DeepLists":         {both("a: " + strings.Repeat("[", 9000) + strings.Repeat("]", 9000)), check.TooLarge},
	"DeepAndOpen":       {both("a: " + strings.Repeat("[\n", 24_000)), check.YAMLSyntax},
	"DeepAndWide":       {both("dnsConfig: " + strings.Repeat("{a: ", 28) + "{" + numbered(5500, "#: 1,") + strings.Repeat("}", 29)), check.RuntimeValue},
	"LateSyntaxError":   {both("a: [\n" + strings.Repeat("a,\n", 16_000) + "}"), check.YAMLSyntax},
	"ManyDocuments":     {both(strings.Repeat("---\n", 12_000)), ""},
	"ManyDuplicates":    {both(strings.Repeat("a: 1\n", 7900)), check.YAMLAmbiguous},
	"LongKey":           {both("? " + strings.Repeat("k", 45_000) + "\n: 1"), check.UnknownKey},
	"LongKeyAboveMany":  {both("? " + strings.Repeat("k", 24_000) + "\n: {" + numbered(4000, "#,") + "}"), check.TooLarge},
	"CopiedLabels":      {both("additionalLabels: &a {" + numbered(3900, "#: a,") + "}\npodLabels: *a"), ""},
	"CopiedAndInvalid":  {both("additionalLabels: &a {" + numbered(3900, "#: 1,") + "}\npodLabels: *a"), check.InvalidKubernetes},
	"CopiedAndFailing":  {both("additionalLabels: {" + numbered(5000, "#: a,") + "}\nserviceAccount: 1"), check.RenderFailed},
	"CopiedAndUnknown":  {both("additionalLabels: {" + numbered(4000, "#: a,") + "}\n" + numbered(2000, "#:\n")), check.UnknownKey},
	"UnknownKeys":       {both("{" + numbered(7900, "#,") + "}"), check.UnknownKey},
	"UnknownInImage":    {both("controller: {image: &a {" + numbered(3900, "#: a,") + "}}\nimage: {controller: *a}"), check.UnknownKey},
	"UnknownMaps":       {both("x: &a {" + numbered(25, "nodeSelecto#: {a: b},") + "}\n" + numbered(100, "#: *a\n")), check.UnknownKey},
	"InvalidSelectors":  {both("nodeSelector: &a {" + numbered(3900, "#: a b,") + "}\nnodeAgent: {nodeSelector: *a}"), check.InvalidKubernetes},
	"BadTolerations":    {both("tolerations: [" + strings.Repeat("{a},", 3900) + "]"), check.InvalidKubernetes},
	"EmptyTolerations":  {both("tolerations: [" + strings.Repeat("{},", 7900) + "]"), check.InvalidKubernetes},
	"ManyTolerations":   {both("tolerations: [" + numbered(3900, "{key: #},") + "]"), check.TolerationsPartial},
	"ManyContainers":    {na("initContainers: [" + strings.Repeat("{},", 7900) + "]"), check.InvalidKubernetes},
	"ManyTemplates":     {both(numbered(4000, "#: \"{{\"\n")), check.RuntimeValue},
	"ManyLostQuotes":    {`export CLOUDPILOT_NA_HELM_VALUES="a:` + "\n" + strings.Repeat("- \"1\"\n", 7900) + `"`, check.YAMLCoercion},
	"ManyReplicas":      {both("replicas: 1e9"), check.NoEligibleNodes},
	"HugeQuantity":      {wa(`resources: {requests: {cpu: "1e999999999"}, limits: {cpu: 1}}`), check.InvalidKubernetes},
	"TinyQuantity":      {wa(`victoriaMetrics: {storageSize: "1e-999999999"}`), check.InvalidKubernetes},
	"QuantityOtherCase": {wa(`resources: {Limits: {cpu: "1e-999999999"}}`), check.InvalidKubernetes},
	"LongQuantity":      {wa(`resources: {limits: {cpu: "` + strings.Repeat("9", 45_000) + `"}}`), check.InvalidKubernetes},
}

func hostileDraft(tb testing.TB, text string) check.Draft {
	tb.Helper()
	made := draft(tb, values.AWS, text)
	made.Nodes = nodes(3, nil)
	return made
}

func TestAnswersHostileInput(t *testing.T) {
	t.Parallel()
	for name, c := range hostile {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			require.LessOrEqual(t, len(c.text), shell.MaxBytes)
			counts := map[check.Code]int{}
			for _, finding := range check.Settings(t.Context(), hostileDraft(t, c.text)).Findings {
				counts[finding.Code]++
				require.LessOrEqual(t, counts[finding.Code], 25)
				require.Less(t, len(finding.Message), 2000)
			}
			if c.code != "" {
				require.Contains(t, counts, c.code)
			}
		})
	}
}

func BenchmarkHostile(b *testing.B) {
	for _, name := range slices.Sorted(maps.Keys(hostile)) {
		b.Run(name, func(b *testing.B) { benchmark(b, hostileDraft(b, hostile[name].text)) })
	}
}

// BenchmarkKeys checks the usual number of keys, and ten and a hundred times it. One in ten is unknown.
func BenchmarkKeys(b *testing.B) {
	for _, keys := range []int{20, 200, 2000} {
		b.Run(fmt.Sprint(keys), func(b *testing.B) {
			benchmark(b, draft(b, values.AWS, both(numbered(keys/10, "#: a\n")+"podLabels:\n"+numbered(keys*9/10, "  #: a\n"))))
		})
	}
}

func benchmark(b *testing.B, made check.Draft) {
	b.Helper()
	b.ReportAllocs()
	for b.Loop() {
		check.Settings(b.Context(), made)
	}
}

// FuzzSettings tries each input as a Pre Run, and as the YAML in one.
func FuzzSettings(f *testing.F) {
	for _, cases := range causes {
		f.Add(strings.ReplaceAll(cases[0].text, here, ""))
	}
	for _, yaml := range []string{"a: &a {b: [1, ~]}\n<<: *a\n*a : c", "tolerations: [~, {key: a}]", "? [a]\n: !!binary e3s=", "controller: ~\nimage: {controller: 1}", "\"\": {\"\": 1}"} {
		f.Add(yaml)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, text := range []string{text, both(text)} {
			lines := strings.Split(shell.Normalize(text), "\n")
			for _, finding := range check.Settings(t.Context(), hostileDraft(t, text)).Findings {
				require.NotEmpty(t, finding.Message)
				require.LessOrEqual(t, finding.Line, len(lines))
				if finding.Line > 0 {
					require.LessOrEqual(t, finding.Column, utf8.RuneCountInString(lines[finding.Line-1])+1)
				}
			}
		}
	})
}
