package web_test

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestHistoryShowsAndRestoresRevisions(t *testing.T) {
	t.Parallel()
	v, id, path := start(t)
	v.Call("POST", path+"/setting?force=true", object{"preRunCommand": naValues("a: [")}).Expect(200)
	v.Save(id, object{"preRunCommand": "echo two\r\n"})
	v.get(path+"/history").expect(200, "Revision 2", "admin", "-a: [", "+echo two")
	v.get(path+"/history/2/restore").expect(200, "nothing to restore")
	v.get(path+"/history/3/restore").expect(404, "no revision 3")

	v.Save(id, object{"preRunCommand": "echo two\n"})
	page := v.get(path+"/history/2/restore").expect(200, "Only line ends differ.")
	v.Save(id, object{"preRunCommand": "echo four"})
	page = page.submit("/restore").expect(409, "nothing was restored", "-echo four +echo two")
	page.submit("/restore").expect(200, "Saved.")
	require.Equal(t, "echo two\r\n", v.stored(path)["preRunCommand"])
	v.get(path+"/history").expect(200, "Pre Run restored from revision 2")

	v.Save(id, object{"storageClass": "gp3"})
	page = v.get(path+"/history/1/restore").submit("/restore", "preRunOnly", "true").expect(422, "Save anyway")
	page.submit("/restore", "force", "true").expect(200, "Saved.")
	require.Subset(t, v.stored(path), object{"preRunCommand": naValues("a: ["), "storageClass": "gp3"})
	v.get("/audit").expect(200, "revision 7, from revision 1: Pre Run")
}

func TestARestoreThatIsSentTwiceIsOneAction(t *testing.T) {
	t.Parallel()
	v, id, path := start(t)
	v.Save(id, object{"preRunCommand": "echo one"})
	v.Save(id, object{"preRunCommand": "echo two", "storageClass": "gp3"})
	page := v.get(path + "/history/1/restore")

	var clicks sync.WaitGroup
	replies := make([]screen, 2)
	for i := range replies {
		clicks.Go(func() { replies[i] = page.submit("/restore", "preRunOnly", "true") })
	}
	clicks.Wait()

	for _, reply := range append(replies, page.submit("/restore", "preRunOnly", "true")) {
		reply.expect(200, "Saved.")
	}
	// The page's other button asks for more than was done.
	page.submit("/restore").expect(409, "nothing was restored", "-gp3")
	require.EqualValues(t, 3, v.stored(path)["revision"])

	v.Save(id, object{"preRunCommand": "echo four"})
	page.submit("/restore", "preRunOnly", "true").expect(409, "already restored this, as revision 3", "-echo four")
}
