package web_test

import (
	"fmt"
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestListsExplainAnEmptyResultAndABadAddress(t *testing.T) {
	t.Parallel()
	v, _, _ := start(t)
	for address, words := range map[string]string{
		"/?condition=any": "No cluster needs attention", "/?condition=failed": "No cluster has the condition failed",
		"/?selector=env": "No cluster matches", "/": "Versions show here",
		"/runs": "Nothing has run yet", "/runs?status=failed": "No run matches",
	} {
		v.get(address).expect(200, words)
	}
	for _, address := range []string{"/?condition=x", "/?sort=x", "/?cursor=x", "/runs?status=x", "/runs?cursor=x"} {
		v.get(address).expect(400, "Clear")
	}
	for selector, marked := range map[string]string{
		"é=<b>": "<mark>é</mark>=&lt;b&gt;", "a in (b": "a in (b<mark> </mark>",
		`a" has a mistake at position 9: `: "a<mark>&#34;</mark>",
	} {
		for _, list := range []string{"/", "/runs"} {
			page := v.get(list + "?selector=" + url.QueryEscape(selector)).expect(400)
			require.Contains(t, page.body, marked)
			require.Equal(t, "true", page.attribute(`id="selector"`, "aria-invalid"))
		}
	}
}

func TestALabelNarrowsTheSelectorOnce(t *testing.T) {
	t.Parallel()
	v, _, path := start(t)
	labels := object{"a": "1", "b": "", "c": "3", "d": "4", "e": "5", "f": "6"}
	v.Call("PATCH", path, object{"labels": labels}).Expect(200)
	page := v.get("/?selector=a%3D1&sort=seen").expect(200, "d=4 2 more e=5")
	require.Equal(t, "/?selector=a%3D1&sort=seen", page.attribute(`title="a=1"`, "href"))
	require.Equal(t, "/?selector=a%3D1%2Cb%3D&sort=seen", page.attribute(`title="b="`, "href"))
	v.get(page.attribute(`title="b="`, "href")).expect(200, "demo")
	require.Equal(t, "a=1", v.get(page.attribute("/add-value-set", "href")).attribute(`name="selector"`, "value"))
}

func TestVersionChartSumsUpOlderVersions(t *testing.T) {
	t.Parallel()
	v, _, _ := start(t)
	for i, minor := range []int{9, 10, 11, 12, 19, 19} {
		v.setState(v.AddCluster("aws", fmt.Sprint("c", i)), fmt.Sprintf("0.%d.0", minor), "")
	}
	page := v.get("/").expect(200)
	require.Regexp(t, `on AWS 0\.19\.0 ×2 .* 0\.12\.0 ×1 .* 0\.11\.0 ×1 .* 2 older ×2 `, page.text())
	require.Regexp(t, `x="0%".*x="33%".*x="50%".*x="67%"`, page.body)
}

func TestRunsArePagedWithTheirFilter(t *testing.T) {
	t.Parallel()
	v, id, _ := start(t)
	v.execute(`INSERT INTO run (cluster_id, kind, revision, started_by, status, request, finished_at)
		SELECT $1, 'status', 0, 'robin', CASE WHEN n > 1 THEN 'failed' ELSE 'succeeded' END, '{}', now()
		FROM generate_series(1, 52) n`, id)
	last := v.get(v.get("/runs?status=failed").attribute(`rel="next"`, "href")).expect(200, "Run 2 ")
	require.NotContains(t, last.text(), "Run 1 ")
	v.get(last.attribute(`rel="prev"`, "href")).expect(200, "Run 52 ", "Run 3 ")
	v.get("/runs?selector=env").expect(200, "No run matches")
}
