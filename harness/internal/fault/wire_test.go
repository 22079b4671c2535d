package fault

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/podstall/podstall/scenarios"
)

func TestAWatchLosesNothingAndItsDelaysDoNotAddUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		launch := time.Now()
		faults := newSchedule([]scenarios.Injection{
			{Delay: seconds(5), At: seconds(1), For: seconds(2)},
			{Mute: true, At: seconds(20), For: seconds(10)},
		}, 1, func() time.Time { return launch }, func(int) {}).pick("", Call{})
		body, server := io.Pipe()
		go func() {
			for _, second := range []byte{0, 1, 2, 4, 10, 21, 22, 31} {
				time.Sleep(time.Until(launch.Add(time.Duration(second) * time.Second)))
				_, _ = server.Write([]byte{second})
			}
			_ = server.Close()
		}()
		arrived := map[byte]float64{}
		for line, event := faults.delayLine(t.Context(), body), make([]byte, 1); ; {
			if _, err := io.ReadFull(line, event); err != nil {
				break
			}
			arrived[event[0]] = time.Since(launch).Seconds()
		}
		if diff := cmp.Diff(map[byte]float64{0: 0, 1: 6, 2: 7, 4: 7, 10: 10, 21: 30, 22: 30, 31: 31}, arrived); diff != "" {
			t.Error(diff)
		}
	})
}

// answer is a server whose reply has this body.
type answer struct{ body io.ReadCloser }

func (a answer) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Body: a.body}, nil
}

func TestAnOpenWatchDoesNotMeetAnError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		launch, applied := time.Now(), make(chan int, 2)
		faults := newSchedule([]scenarios.Injection{
			{Error: "500", At: seconds(1)},
			{Delay: seconds(1), At: seconds(1)},
		}, 1, func() time.Time { return launch }, func(fault int) { applied <- fault }).pick("", Call{})
		body, server := io.Pipe()
		go func() {
			time.Sleep(2 * time.Second)
			_, _ = server.Write([]byte("event"))
			_ = server.Close()
		}()
		reply := httptest.NewRecorder()
		exchange{faults: faults, watch: true, via: answer{body}}.serve(reply, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil))
		if n := len(applied); reply.Body.String() != "event" || n != 1 || <-applied != 1 {
			t.Errorf("got %q, and %d faults were met; want the event, and the delay alone", reply.Body, n)
		}
	})
}
