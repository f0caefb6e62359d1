package cli

import "net/http"

type retryCluster struct{ clusterArgument }

func (r retryCluster) Run(c *Client) error {
	_, err := onCluster[any](c, r.Cluster, func(id string) (*http.Response, error) {
		return c.api.RetryCluster(c.Context, id)
	})
	return c.done(err, "The agent of %s may try again at its next check-in.", r.Cluster)
}

type forgetAgent struct{ clusterArgument }

func (f forgetAgent) Run(c *Client) error {
	_, err := onCluster[any](c, f.Cluster, func(id string) (*http.Response, error) {
		return c.api.ForgetAgent(c.Context, id)
	})
	return c.done(err, "Forgot the agent of %s.", f.Cluster)
}
