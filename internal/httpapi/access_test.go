package httpapi_test

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/go-chi/chi/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/repository/repotest"
)

// access says who may call a route.
type access struct {
	// callers get status; a known key that is not among them gets 403, and anyone else 401.
	callers string
	status  int
	// query may hold {id}, as the route may.
	query string
}

// The caller "outsider" is an operator limited to another cluster, "token" is a command's token, and "run" a run's credential.
// "team" is an operator whose selector matches the cluster. One whose selector does not is "other-team", who needs no
// mention: see expected. TestDryRunsAdmitReviewers has the routes that take ?dryRun=true.
const (
	admins    = "admin"
	operators = admins + " operator team"
	editors   = operators + " editor"
	reviewers = editors + " reviewer"
	readers   = reviewers + " viewer"
	anyone    = readers + " upgrader agent outsider token run expired nobody"
)

// The requests have no body, so where one is needed a 400 shows that the caller was let in.
// An editor is let in to save Pre Run and Post Run, since the empty body leaves them as they are.
// A page's row starts with "page", and its callers come with the cookie that signing in gave them.
var routes = withUnsupported(map[string]access{
	"GET /healthz":             {anyone, 200, ""},
	"GET /readyz":              {anyone, 200, ""},
	"GET /metrics":             {anyone, 200, ""},
	"GET /installers/{sha256}": {anyone, 404, ""},

	"GET /installers/runners/{sha256}": {anyone, 404, ""},
	"GET /commands/{kind}":             {operators, 200, "?cluster_id={id}"},

	"GET /clusters":                 {readers + " outsider", 200, ""},
	"POST /clusters":                {operators + " outsider", 400, ""},
	"GET /clusters/{id}":            {readers, 200, ""},
	"PATCH /clusters/{id}":          {operators, 400, ""},
	"DELETE /clusters/{id}":         {operators, 404, ""},
	"DELETE /clusters/{id}/binding": {operators, 200, ""},
	"POST /clusters/{id}/retry":     {operators, 200, ""},
	"DELETE /clusters/{id}/agent":   {operators, 404, ""},
	"GET /clusters/{id}/runs":       {readers, 200, ""},
	"GET /clusters/{id}/edits":      {readers, 200, ""},

	"GET /fleet": {readers + " outsider", 200, ""},
	"GET /runs":  {readers + " outsider", 200, ""},

	"GET /clusters/{id}/setting":           {readers, 200, ""},
	"POST /clusters/{id}/setting":          {editors, 400, ""},
	"GET /clusters/{id}/setting/pre-run":   {reviewers, 200, ""},
	"PUT /clusters/{id}/setting/pre-run":   {editors, 200, ""},
	"GET /clusters/{id}/setting/post-run":  {reviewers, 200, ""},
	"PUT /clusters/{id}/setting/post-run":  {editors, 200, ""},
	"GET /clusters/{id}/setting/na-values": {reviewers, 200, ""},
	"PUT /clusters/{id}/setting/na-values": {editors, 200, ""},
	"GET /clusters/{id}/setting/wa-values": {reviewers, 200, ""},
	"PUT /clusters/{id}/setting/wa-values": {editors, 200, ""},
	"GET /clusters/{id}/setting/revisions": {readers, 200, ""},

	"GET /clusters/{id}/setting/revisions/{revision}/restore":          {reviewers, 200, ""},
	"POST /clusters/{id}/setting/revisions/{revision}/restore":         {editors, 200, ""},
	"POST /clusters/{id}/setting/revisions/{revision}/restore/pre-run": {editors, 200, ""},

	"POST /clusters/{id}/setting/check":              {reviewers, 400, ""},
	"GET /clusters/{id}/values/{component}":          {reviewers, 200, ""},
	"GET /clusters/{id}/values/{component}/defaults": {readers, 200, ""},
	"GET /releases/{version}/impact":                 {reviewers + " outsider", 200, ""},

	"GET /value-sets":                  {readers + " outsider", 200, ""},
	"GET /value-sets/{name}":           {readers, 404, ""},
	"PUT /value-sets/{name}":           {editors, 400, ""},
	"DELETE /value-sets/{name}":        {editors, 404, ""},
	"GET /value-sets/{name}/revisions": {readers, 404, ""},

	"GET /value-sets/{name}/revisions/{revision}/restore":  {reviewers, 404, ""},
	"POST /value-sets/{name}/revisions/{revision}/restore": {editors, 404, ""},

	"GET /rollouts":                    {readers, 200, ""},
	"POST /rollouts":                   {operators, 400, ""},
	"GET /rollouts/{rollout}":          {readers, 404, ""},
	"GET /rollouts/{rollout}/clusters": {readers, 404, ""},
	"POST /rollouts/{rollout}/pause":   {operators, 404, ""},
	"POST /rollouts/{rollout}/resume":  {operators, 404, ""},
	"POST /rollouts/{rollout}/abort":   {operators, 404, ""},

	"POST /rollouts/{rollout}/clusters/{id}/skip": {operators, 404, ""},

	"GET /clusters/{id}/node-overlays":           {readers, 200, ""},
	"POST /clusters/{id}/node-overlays":          {editors, 422, ""},
	"GET /clusters/{id}/node-overlays/{name}":    {readers, 404, ""},
	"PUT /clusters/{id}/node-overlays/{name}":    {editors, 400, ""},
	"DELETE /clusters/{id}/node-overlays/{name}": {editors, 404, ""},
	"GET /clusters/{id}/node-overlay-manifest":   {readers, 200, ""},
	"POST /clusters/{id}/node-overlay-preview":   {readers, 400, ""},

	"GET /clusters/{id}/autoscaler-config":        {readers, 200, ""},
	"PATCH /clusters/{id}/autoscaler-config":      {operators, 400, ""},
	"GET /clusters/{id}/autoscaler-config/values": {readers, 200, ""},
	"GET /clusters/{id}/autoscaler-config/sh":     {operators, 422, ""},

	"GET /agent/sh":                      {operators + " outsider", 200, "?provider=aws&cluster_name=demo"},
	"GET /rebalance/clusters/{id}/sh":    {operators, 200, ""},
	"GET /workloadautoscaler/sh":         {operators, 200, "?cluster_id={id}"},
	"GET /clusters/{id}/upgrade/sh":      {operators, 200, ""},
	"GET /clusters/{id}/auto-upgrade/sh": {operators + " upgrader", 200, ""},
	"GET /clusters/{id}/uninstall/sh":    {operators, 200, ""},
	"GET /clusters/{id}/status/sh":       {operators, 200, ""},
	"GET /clusters/{id}/adopt/sh":        {operators, 200, ""},
	"GET /clusters/{id}/rollback/sh":     {operators, 200, ""},

	"GET /clusters/{id}/install-agent/sh":         {operators, 200, ""},
	"GET /installers/charts/cloudpilot-agent.tgz": {anyone, 200, ""},

	"GET /export":          {reviewers + " outsider", 200, ""},
	"POST /apply":          {editors + " outsider", 400, ""},
	"POST /apply/settings": {editors + " outsider", 400, ""},

	"GET /releases":             {readers + " outsider", 200, ""},
	"GET /releases/{version}":   {readers + " outsider", 200, ""},
	"PATCH /releases/{version}": {admins, 400, ""},
	"PUT /releases/{version}":   {admins, 400, ""},
	"GET /keys":                 {admins, 200, ""},
	"POST /keys":                {admins, 400, ""},
	"DELETE /keys/{id}":         {admins, 404, ""},
	"GET /audit/export":         {admins, 200, ""},
	"GET /audit/{event}":        {admins, 200, ""},
	"GET /audit":                {admins, 200, ""},

	"GET /approval-rules":           {admins, 200, ""},
	"GET /approval-rules/{name}":    {admins, 404, ""},
	"PUT /approval-rules/{name}":    {admins, 400, ""},
	"DELETE /approval-rules/{name}": {admins, 404, ""},

	"GET /proposals":               {readers + " outsider", 200, ""},
	"GET /proposals/{id}":          {readers + " outsider", 404, ""},
	"POST /proposals/{id}/approve": {editors + " outsider", 404, ""},
	"POST /proposals/{id}/reject":  {editors + " outsider", 404, ""},

	"GET /webhooks":                 {admins, 200, ""},
	"POST /webhooks":                {admins, 400, ""},
	"GET /webhooks/{id}":            {admins, 404, ""},
	"DELETE /webhooks/{id}":         {admins, 404, ""},
	"GET /webhooks/{id}/deliveries": {admins, 404, ""},
	"POST /webhooks/{id}/test":      {admins, 404, ""},

	"GET /costs/clusters/{id}/summary":                     {readers, 404, ""},
	"GET /rebalance/clusters/{id}/configuration":           {readers, 200, ""},
	"POST /rebalance/clusters/{id}/configuration":          {operators, 400, ""},
	"GET /workloadautoscaler/clusters/{id}/configuration":  {readers, 200, ""},
	"POST /workloadautoscaler/clusters/{id}/configuration": {operators, 400, ""},

	"POST /agent/check-in": {"agent", 400, ""},
	"POST /agent/nodes":    {"agent", 400, ""},

	"POST /installer/connect":        {"token", 400, ""},
	"POST /installer/exchange":       {"token", 400, ""},
	"POST /installer/start":          {"token", 400, ""},
	"POST /installer/pre-run-failed": {"token", 400, ""},
	"POST /installer/nodes":          {"run", 400, ""},
	"POST /installer/plan":           {"run", 400, ""},
	"POST /installer/approve":        {"run", 400, ""},
	"POST /installer/adopt":          {"run", 400, ""},
	"POST /installer/progress":       {"run", 400, ""},
	"GET /installer/files/{sha256}":  {"run", 404, ""},

	"page GET /static/{file}":         {anyone, 200, ""},
	"page GET /sign-in":               {anyone, 200, ""},
	"page POST /sign-in":              {anyone, 401, ""},
	"page GET /sign-in/oidc":          {anyone, 404, ""},
	"page GET /sign-in/oidc/callback": {anyone, 404, ""},
	"page POST /sign-out":             {anyone, 303, ""},

	"page GET /":                        {readers + " outsider", 200, ""},
	"page GET /add-cluster":             {operators + " outsider", 200, "?provider=aws&connect=demo"},
	"page POST /add-cluster":            {operators, 422, ""},
	"page GET /clusters/{id}":           {readers, 200, ""},
	"page GET /runs":                    {readers + " outsider", 200, ""},
	"page GET /clusters/{id}/labels":    {operators, 200, ""},
	"page POST /clusters/{id}/labels":   {operators, 400, ""},
	"page GET /clusters/{id}/settings":  {readers, 200, ""},
	"page POST /clusters/{id}/settings": {editors, 400, ""},
	"page POST /clusters/{id}/check":    {reviewers, 200, ""},
	"page GET /clusters/{id}/unbind":    {operators, 200, ""},
	"page POST /clusters/{id}/unbind":   {operators, 303, ""},
	"page GET /clusters/{id}/delete":    {operators, 200, ""},
	"page POST /clusters/{id}/delete":   {operators, 422, ""},

	"page POST /clusters/{id}/retry":        {operators, 303, ""},
	"page POST /clusters/{id}/forget-agent": {operators, 404, ""},

	"page GET /clusters/{id}/placement":                   {reviewers, 200, ""},
	"page POST /clusters/{id}/placement":                  {editors, 400, ""},
	"page GET /clusters/{id}/values":                      {reviewers, 200, ""},
	"page GET /clusters/{id}/values/{component}":          {reviewers, 200, ""},
	"page GET /clusters/{id}/values/{component}/defaults": {readers, 200, ""},
	"page GET /clusters/{id}/commands":                    {operators, 200, ""},
	"page GET /clusters/{id}/commands/download":           {operators, 200, ""},
	"page GET /clusters/{id}/latest-run":                  {readers, 200, ""},
	"page GET /clusters/{id}/history":                     {readers, 200, ""},
	"page GET /clusters/{id}/status":                      {readers, 303, ""},
	"page GET /clusters/{id}/runs/{run}":                  {readers, 404, ""},
	"page GET /clusters/{id}/history/{revision}/restore":  {editors, 200, ""},
	"page POST /clusters/{id}/history/{revision}/restore": {editors, 400, ""},

	"page GET /clusters/{id}/overlays":          {readers, 200, ""},
	"page POST /clusters/{id}/overlays":         {editors, 422, ""},
	"page GET /clusters/{id}/overlays/import":   {readers, 200, ""},
	"page GET /clusters/{id}/overlays/delete":   {readers, 200, ""},
	"page POST /clusters/{id}/overlays/import":  {editors, 422, ""},
	"page POST /clusters/{id}/overlays/delete":  {editors, 409, ""},
	"page GET /clusters/{id}/overlays/export":   {readers, 200, ""},
	"page GET /clusters/{id}/autoscaler":        {readers, 200, ""},
	"page POST /clusters/{id}/autoscaler":       {operators, 409, ""},
	"page GET /clusters/{id}/autoscaler/values": {readers, 200, ""},

	"page GET /value-sets":                {readers + " outsider", 200, ""},
	"page GET /add-value-set":             {editors, 200, ""},
	"page POST /add-value-set":            {editors, 400, ""},
	"page POST /check-value-set":          {editors, 200, ""},
	"page GET /value-sets/{name}":         {readers, 404, ""},
	"page POST /value-sets/{name}":        {editors, 400, ""},
	"page GET /value-sets/{name}/delete":  {editors, 404, ""},
	"page POST /value-sets/{name}/delete": {editors, 404, ""},
	"page GET /value-sets/{name}/history": {readers, 404, ""},

	"page GET /value-sets/{name}/history/{revision}/restore":  {editors, 404, ""},
	"page POST /value-sets/{name}/history/{revision}/restore": {editors, 404, ""},

	"page GET /proposals":                     {readers + " outsider", 200, ""},
	"page GET /proposals/{proposal}":          {readers + " outsider", 404, ""},
	"page POST /proposals/{proposal}":         {editors + " outsider", 400, ""},
	"page GET /approval-rules":                {admins, 200, ""},
	"page POST /approval-rules":               {admins, 422, ""},
	"page POST /approval-rules/{name}/delete": {admins, 303, ""},

	"page GET /webhooks":              {admins, 200, ""},
	"page POST /webhooks":             {admins, 422, ""},
	"page GET /webhooks/{id}":         {admins, 404, ""},
	"page POST /webhooks/{id}/test":   {admins, 404, ""},
	"page POST /webhooks/{id}/delete": {admins, 303, ""},

	"page GET /rollouts":                    {readers, 200, ""},
	"page GET /start-rollout":               {operators, 200, ""},
	"page POST /start-rollout":              {operators, 422, ""},
	"page GET /rollouts/{rollout}":          {readers, 404, ""},
	"page POST /rollouts/{rollout}":         {operators, 404, ""},
	"page GET /rollouts/{rollout}/abort":    {operators, 404, ""},
	"page POST /rollouts/{rollout}/abort":   {operators, 404, ""},
	"page GET /rollouts/{rollout}/clusters": {readers, 404, ""},

	"page GET /rollouts/{rollout}/clusters/{id}/skip":  {operators, 404, ""},
	"page POST /rollouts/{rollout}/clusters/{id}/skip": {operators, 404, ""},

	"page GET /releases":               {readers + " outsider", 200, ""},
	"page POST /releases":              {admins, 422, ""},
	"page POST /releases/{version}":    {admins, 422, ""},
	"page GET /releases/{version}":     {readers + " outsider", 200, ""},
	"page GET /keys":                   {admins, 200, ""},
	"page POST /keys":                  {admins, 422, ""},
	"page POST /keys/{key}/revoke":     {admins, 303, ""},
	"page GET /audit/export":           {admins, 200, ""},
	"page GET /audit/{event}":          {admins, 200, ""},
	"page GET /audit":                  {admins, 200, ""},
	"page GET /reference":              {readers + " outsider", 200, ""},
	"page GET /reference/openapi.yaml": {readers + " outsider", 200, ""},
})

func withUnsupported(rows map[string]access) map[string]access {
	for route := range emptyLists {
		rows["GET "+route] = access{readers, 200, ""}
	}
	for _, route := range absentItems {
		rows["GET "+route] = access{readers, 404, ""}
	}
	for route := range refusedWrites {
		rows[route] = access{operators, 501, ""}
	}
	return rows
}

func (a access) expected(route, caller string) int {
	namesCluster := strings.Contains(route, "/clusters/{id}") || strings.Contains(a.query, "{id}")
	switch {
	case caller == "other-team" && namesCluster && a.expected(route, "team") == a.status:
		return http.StatusNotFound
	case caller == "other-team":
		return a.expected(route, "team")
	case slices.Contains(strings.Fields(a.callers), caller):
		return a.status
	case strings.Contains(route, "/installer/") || slices.Contains([]string{"token", "run", "expired", "nobody"}, caller):
		return http.StatusUnauthorized
	case strings.HasPrefix(route, "page ") && (caller == "upgrader" || caller == "agent"): // They cannot sign in.
		return http.StatusUnauthorized
	}
	return http.StatusForbidden
}

// rowOf names a route's row.
func rowOf(method, pattern string) string {
	if row := "page " + method + " " + pattern; routes[row].status != 0 {
		return row
	}
	return method + " " + strings.TrimPrefix(pattern, api.BasePath)
}

// statusOf follows no redirect, and counts a GET that is sent to sign in as 401.
func statusOf(c *apptest.Console, request *http.Request) int {
	reply := httptest.NewRecorder()
	if strings.HasPrefix(request.URL.Path, api.BasePath) {
		c.Server.Config.Handler.ServeHTTP(reply, request) // This one also holds the reply against the specification.
	} else {
		c.Router.ServeHTTP(reply, request)
	}
	if request.Method == "GET" && strings.HasPrefix(reply.Header().Get("Location"), "/sign-in") {
		return http.StatusUnauthorized
	}
	return reply.Code
}

// loginOf returns the Cookie header that signing in gives. A secret that cannot sign in is tried as the cookie itself.
func loginOf(t *testing.T, c *apptest.Console, secret string) string {
	t.Helper()
	reply := httptest.NewRecorder()
	c.Router.ServeHTTP(reply, newRequest(t, c, "POST", "/sign-in", "apiKey="+url.QueryEscape(secret), "Content-Type", "application/x-www-form-urlencoded"))
	cookie, _, _ := strings.Cut(reply.Header().Get("Set-Cookie"), ";")
	return cmp.Or(cookie, "console_login="+secret)
}

// operatorWithin returns the secret of a new key that a selector limits.
func operatorWithin(c *apptest.Console, selector string) string {
	made := c.Call("POST", "/keys", object{"name": "operator", "role": "operator", "selector": selector}).Expect(200)
	return *apptest.Data[api.Key](made).Key
}

func TestEveryRouteAdmitsOnlyItsCallers(t *testing.T) {
	t.Parallel()
	c, id, path := startWithCluster(t)
	c.Save(id, object{"autoUpgrade": true})
	c.Call("PATCH", path, object{"labels": object{"team": "a"}}).Expect(200)
	expired, other := c.NewKey("admin", ""), c.AddCluster("aws", "other")
	callers := map[string]string{
		"admin": c.Key, "operator": *c.NewKey("operator", "").Key, "viewer": *c.NewKey("viewer", "").Key, "upgrader": *c.NewKey("upgrader", id).Key,
		"outsider": *c.NewKey("operator", other).Key, "expired": *expired.Key, "nobody": "",
		"agent": *c.NewKey("agent", id).Key, "reviewer": *c.NewKey("reviewer", "").Key, "editor": *c.NewKey("editor", "").Key,
		"team": operatorWithin(c, "team=a"), "other-team": operatorWithin(c, "team=b"),
		"token": exported(get[string](c, path+"/upgrade/sh"), "CLOUDPILOT_TOKEN"), "run": credentialOf(t, c, other),
	}
	logins := map[string]string{}
	for caller, secret := range callers {
		logins[caller] = loginOf(t, c, secret)
	}
	execute(t, c, "UPDATE api_key SET expires_at = now() - interval '1 minute' WHERE id = $1", expired.ID)
	var served []string
	require.NoError(t, chi.Walk(c.Router, func(method, pattern string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		route, target := rowOf(method, pattern), id
		served = append(served, route)
		if route == "DELETE /clusters/{id}" {
			target = unknownID // The other routes need the cluster.
		}
		address := strings.NewReplacer(
			"{id}", target, "{revision}", "1", "{component}", "na", "{version}", "0.9.0", "{sha256}", "0", "{key}", unknownID, "{file}", "icon.svg", "{name}", "general",
			"{kind}", "upgrade", "{rollout}", "1", "{proposal}", "1", "{event}", "1",
		).Replace(pattern + routes[route].query)
		try := func(headers []string) int { return statusOf(c, newRequest(t, c, method, address, "", headers...)) }
		for caller, secret := range callers {
			right, wrong := []string{"Authorization", "Bearer " + secret, "X-API-KEY", secret}, []string{"Cookie", logins[caller]}
			if strings.HasPrefix(route, "page ") {
				right, wrong = wrong, right
			}
			assert.Equal(t, routes[route].expected(route, "nobody"), try(wrong), "%s as %s, with %s", route, caller, wrong[0])
			assert.Equal(t, routes[route].expected(route, caller), try(right), "%s as %s", route, caller)
			if pattern == "/sign-out" && caller != "expired" {
				logins[caller] = loginOf(t, c, secret)
			}
		}
		return nil
	}))
	require.ElementsMatch(t, slices.Collect(maps.Keys(routes)), served, "every route needs a row")
}

func TestKeyGoesInEitherHeader(t *testing.T) {
	t.Parallel()
	c := start(t)
	send := func(query string, headers ...string) apptest.Reply {
		return c.Do(newRequest(t, c, "GET", api.BasePath+"/clusters"+query, "", headers...))
	}
	send("", "X-API-KEY", c.Key).Expect(200)
	send("", "Authorization", "Bearer "+c.Key).Expect(200)
	send("", "Authorization", "bearer "+c.Key).Expect(200)
	send("", "Authorization", "Basic "+c.Key).Expect(401)
	send("", "X-API-KEY", c.Key+"x").Expect(401, "unknown")
	send("?key="+c.Key).Expect(401, "X-API-KEY")
}

func TestLimitedKeySeesNoOtherCluster(t *testing.T) {
	t.Parallel()
	c, id, path := startWithCluster(t)
	other := c.AddCluster("aws", "other")
	c.Save(other, object{"autoUpgrade": true})
	limited := c.As(*c.NewKey("operator", id).Key)
	require.Equal(t, []api.Cluster{get[api.Cluster](c, path)}, get[api.ClusterPage](limited, "/clusters").Items)
	require.Equal(t, limited.Call("GET", "/clusters/"+unknownID, nil).Body, limited.Call("GET", "/clusters/"+other, nil).Expect(403).Body)
	limited.Call("POST", "/clusters", record("aws", "third")).Expect(403)
	c.As(*c.NewKey("upgrader", id).Key).Call("GET", "/clusters/"+other+"/auto-upgrade/sh", nil).Expect(403)
}

func TestKeyIsShownOnceAndStoredAsAHash(t *testing.T) {
	t.Parallel()
	c := start(t)
	secret := *c.NewKey("viewer", "").Key
	rows := dump(t, c)
	for _, key := range []string{secret, c.Key} {
		require.Contains(t, rows, fmt.Sprintf("%x", sha256.Sum256([]byte(key))))
		require.NotContains(t, rows, key)
		require.NotContains(t, rows, fmt.Sprintf("%x", key))
	}
	require.NotContains(t, c.Call("GET", "/keys", nil).Expect(200).Body, secret)
}

func TestRevokingAKeyEndsItsCommands(t *testing.T) {
	t.Parallel()
	c, id, path := startWithCluster(t)
	key := c.NewKey("operator", "")
	command := get[string](c.As(*key.Key), "/workloadautoscaler/sh?cluster_id="+id)
	c.Call("DELETE", "/keys/"+key.ID, nil).Expect(200)
	c.As(*key.Key).Call("GET", path, nil).Expect(401, "revoked")
	startRun(t, c, command).Expect(401, "revoked")
	c.Call("DELETE", "/keys/"+key.ID, nil).Expect(404)
}

func TestBadKeysAreRefused(t *testing.T) {
	t.Parallel()
	c, id, _ := startWithCluster(t)
	for cause, changes := range map[string]object{
		"name": {"name": "a\nb"}, "role": {"role": "root"}, "admin key": {"role": "admin", "clusterID": id}, "upgrader": {"role": "upgrader"},
		"cannot have a selector": {"role": "admin", "selector": "team=a"}, "only one": {"clusterID": id, "selector": "team=a"},
		"position 6":             {"selector": "team a"},
		"owner must be one line": {"owner": "a\nb"}, "printable": {"owner": "ada\u200b@example.com"},
		"not a cluster": {"clusterID": ""}, "no cluster": {"clusterID": unknownID},
		"past": {"expiresAt": "2001-01-01T00:00:00Z"}, "too far": {"expiresAt": "9999-12-31T23:59:59-05:00"},
	} {
		c.Call("POST", "/keys", with(object{"name": "ci", "role": "viewer"}, changes)).Expect(422, cause)
	}
	require.Len(t, get[api.KeyPage](c, "/keys").Items, 1)
}

func TestEveryChangeCommitsWithItsAuditEvent(t *testing.T) {
	t.Parallel()
	c, id, path := startWithCluster(t)
	key := c.NewKey("viewer", id)
	execute(t, c, "UPDATE cluster SET kube_system_uid = $1", unknownID)
	execute(t, c, "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RAISE 'the log is full'; END$$")
	for _, change := range []struct {
		action, method, path string
		body                 any
	}{
		{"cluster.add", "POST", "/clusters", record("aws", "other")},
		{"cluster.change", "PATCH", path, object{"identity": "role"}},
		{"cluster.unbind", "DELETE", path + "/binding", nil},
		{"settings.save", "POST", path + "/setting", object{"preRunCommand": "export A=hunter2"}},
		{"settings.save", "PUT", path + "/setting/post-run", "echo hunter2"},
		{"settings.save", "PATCH", path + "/autoscaler-config", object{"expander": "random"}},
		{"settings.restore", "POST", path + "/setting/revisions/1/restore", nil},
		{"configuration.save", "POST", "/rebalance" + path + "/configuration", object{"enable": true}},
		{"release.publish", "PUT", "/releases/1.0.0", releaseOf(source(repotest.HTTP(t, "", "", sample(t).Archive)))},
		{"release.promote", "PATCH", "/releases/1.0.0", object{"channel": "development"}},
		{"release.withdraw", "PATCH", "/releases/1.0.0", object{"withdrawn": true}},
		{"release.reinstate", "PATCH", "/releases/1.0.0", object{"withdrawn": false}},
		{"key.create", "POST", "/keys", object{"name": "ci", "role": "viewer"}},
		{"key.revoke", "DELETE", "/keys/" + key.ID, nil},
		{"cluster.delete", "DELETE", path, nil},
	} {
		before, events := dump(t, c), get[api.AuditPage](c, "/audit").Items
		execute(t, c, "CREATE TRIGGER refuse BEFORE INSERT ON audit_event EXECUTE FUNCTION refuse()")
		require.NotContains(t, c.Call(change.method, change.path, change.body).Expect(500).Body, "the log is full")
		require.True(t, before == dump(t, c), "%s was not rolled back", change.action)

		execute(t, c, "DROP TRIGGER refuse ON audit_event")
		c.Call(change.method, change.path, change.body).Expect(200)
		after := get[api.AuditPage](c, "/audit").Items
		require.Len(t, after, len(events)+1)
		require.Equal(t, change.action, after[0].Action)
		require.Equal(t, "admin", after[0].Actor)
		require.NotContains(t, after[0].Detail, "hunter2")
		if strings.HasPrefix(change.path, path) {
			require.Equal(t, &id, after[0].ClusterID)
		}
	}
}
