package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"golang.org/x/term"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
)

// The time before the first line of progress, and between two. A quick check shows none.
const (
	terminalInterval = 200 * time.Millisecond
	logInterval      = 2 * time.Second
	// slowLogInterval keeps a log of ten minutes short.
	slowLogInterval = 15 * time.Second
)

// progressClient asks for progress in every request, and shows any that comes. The verbs get the reply that they would
// have got without it.
type progressClient struct {
	http *http.Client
	out  io.Writer
}

func (p progressClient) Do(request *http.Request) (*http.Response, error) {
	request.Header.Set("Accept", api.ProgressType+", */*")
	meter := newMeter(p.out, time.Now())
	response, err := p.http.Do(request)
	if err != nil || response.Header.Get("Content-Type") != api.ProgressType {
		return response, err
	}
	stream := response.Body
	defer func() { _ = stream.Close() }()
	defer meter.clear()
	for lines := json.NewDecoder(stream); ; {
		var text json.RawMessage
		var line struct {
			api.ProgressLine
			Code int
		}
		if err := lines.Decode(&text); err != nil || json.Unmarshal(text, &line) != nil {
			return nil, errors.New("its reply broke off during the check; look whether the change was saved")
		}
		if line.Progress == nil {
			response.StatusCode, response.Body = line.Code, io.NopCloser(bytes.NewReader(text))
			return response, nil
		}
		meter.show(*line.Progress, time.Now())
	}
}

// meter shows progress: on a terminal as one line that changes, and elsewhere as a line now and then.
type meter struct {
	out      io.Writer
	terminal bool
	next     time.Time
	shown    bool
}

func newMeter(out io.Writer, start time.Time) *meter {
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		return &meter{out: out, terminal: true, next: start.Add(terminalInterval)}
	}
	return &meter{out: out, next: start.Add(logInterval)}
}

func (m *meter) show(progress api.Progress, now time.Time) {
	completes := m.shown && progress.Checked == progress.Total
	if now.Before(m.next) && !completes {
		return
	}
	format, interval := "Checked %d of %d clusters.\n", slowLogInterval
	if m.terminal {
		format, interval = "\rChecked %d of %d clusters.\x1b[K", terminalInterval
	}
	_, _ = fmt.Fprintf(m.out, format, progress.Checked, progress.Total)
	m.shown, m.next = true, now.Add(interval)
}

func (m *meter) clear() {
	if m.terminal && m.shown {
		_, _ = fmt.Fprint(m.out, "\r\x1b[K")
	}
}
