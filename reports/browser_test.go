//go:build browser

package reports

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/podstall/podstall/harness/results"
)

var runFolder = flag.String("results", "", "take the screenshots of this run `folder`, not of made-up timings")

// A browser is a headless Chromium that can reach no host.
type browser struct {
	ctx context.Context
	mu  sync.Mutex
	// problems are uncaught exceptions, and requests for anything but the page.
	problems []string
}

func newBrowser(t *testing.T) *browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.UserDataDir(t.TempDir()), chromedp.DisableGPU, chromedp.WSURLReadTimeout(3*time.Minute),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-sync", true),
		chromedp.Flag("disable-background-networking", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("disable-lcd-text", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	b := &browser{}
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	b.ctx, _ = chromedp.NewContext(allocator, chromedp.WithListener(b.listen))
	// A browser that is asked to end has let go of its folder when it has.
	t.Cleanup(func() { check(t, chromedp.Cancel(b.ctx)) })
	check(t, chromedp.Do(b.ctx))
	return b
}

func (b *browser) listen(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch e := event.(type) {
	case *runtime.EventExceptionThrown:
		b.problems = append(b.problems, fmt.Sprintf("%+v", e.ExceptionDetails.Exception))
	case *network.EventRequestWillBeSent:
		if url := e.Request.URL; !strings.HasSuffix(url, "/report.html") && !strings.HasPrefix(url, "data:") {
			b.problems = append(b.problems, "a request for "+url)
		}
	}
}

func (b *browser) open(t *testing.T, page string) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "report.html")
	check(t, os.WriteFile(file, []byte(page), 0o644))
	check(t, chromedp.Do(b.ctx, chromedp.EmulateViewport(1200, 800), chromedp.Navigate("file://"+file)))
	t.Cleanup(func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		if len(b.problems) > 0 {
			t.Error(b.problems)
		}
		b.problems = nil
	})
}

func evaluate[T any](t *testing.T, b *browser, script string) T {
	t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	check(t, err)
	return value
}

// set changes a control, and returns the milliseconds until the page was laid out again.
func (b *browser) set(t *testing.T, id, value string) float64 {
	t.Helper()
	return evaluate[float64](t, b, fmt.Sprintf(`{
		const began = performance.now(), control = document.getElementById(%q);
		control.value = %q;
		control.dispatchEvent(new Event("input"));
		document.body.offsetHeight;
		performance.now() - began;
	}`, id, value))
}

func (b *browser) wantText(t *testing.T, selector, want string) {
	t.Helper()
	if got := evaluate[string](t, b, fmt.Sprintf("document.querySelector(%q).textContent", selector)); !strings.Contains(got, want) {
		t.Errorf("%s reads %q, want %q in it", selector, got, want)
	}
}

func TestInBrowser(t *testing.T) {
	b := newBrowser(t)
	const firstRow = "#rows .row"

	t.Run("waterfall", func(t *testing.T) {
		b.open(t, drawn(t, viewWith(t, withOperator(fixture(t, 7, 12)), Options{}, sampleFinding()), "html"))
		b.wantText(t, "main > :first-child", "The p95 ready time of acme-new is")
		b.wantText(t, ".notice", "was injected")
		b.wantText(t, firstRow, "acme-web-0> 60.0 s")
		b.wantText(t, ".lane .held", "acme-web-1")
		b.wantText(t, "#detail", "with 5 retries; held by acme-web-1")
		b.wantText(t, "#detail", "gate acme.example/ready never opened")

		b.set(t, "sort", "name")
		b.wantText(t, firstRow+":nth-child(3)", "acme-web-2")
		check(t, chromedp.Do(b.ctx, chromedp.Click(firstRow+":nth-child(2)")))
		b.wantText(t, "#detail", "held the lock acme/acme-web in on_pod_create for over 56.0 s")
		check(t, chromedp.Do(b.ctx, chromedp.SendKeys("#filter", "WEB-1")))
		b.wantText(t, "#tally", "3 of 12 pods")
		b.set(t, "filter", "")
		b.set(t, "trial", "all")
		b.set(t, "show", "unready")
		b.wantText(t, "#tally", "1 of 156 pods")
	})

	t.Run("hostile text", func(t *testing.T) {
		b.open(t, drawn(t, hostileView(t), "html"))
		b.wantText(t, firstRow, "<img src=x")
		if evaluate[bool](t, b, `"owned" in window || document.images.length > 0`) {
			t.Error("a name became markup")
		}
	})

	t.Run("flame graph", func(t *testing.T) {
		b.open(t, written(t, profiledRun(t, hostile), "html", Options{}))
		box := func(function string) string { return fmt.Sprintf(`#flame [title^="%s:"]`, function) }
		share := func(function string) float64 {
			return evaluate[float64](t, b, fmt.Sprintf(`Math.round(100 * document.querySelector(%q).offsetWidth / document.getElementById("flame").clientWidth)`, box(function)))
		}
		if got := share("kubelet.scan"); got != 60 {
			t.Errorf("the hot function fills %v%% of the width", got)
		}
		b.set(t, "flame-base", "0")
		check(t, chromedp.Do(b.ctx, chromedp.Click(box("kubelet.scan")+".more")))
		b.wantText(t, "#flame-detail", "kubelet.scan: 6.00 s a trial, 60.0% of all; +6.00 s against 1.21.2")
		if got := share("runtime.mapiternext"); got != 100 {
			t.Errorf("after a zoom, its callee fills %v%%", got)
		}
		b.set(t, "flame-variant", "0")
		b.set(t, "flame-base", "1")
		b.wantText(t, box("kubelet.sync")+".less", "kubelet.sync")
		b.set(t, "flame-kind", "heap")
		b.wantText(t, "#flame-detail", "all: 5.0 MiB a trial")
		if evaluate[bool](t, b, `"owned" in window || document.images.length > 0`) {
			t.Error("a function's name became markup")
		}
	})

	t.Run("10,000 pods", func(t *testing.T) {
		b.open(t, written(t, fixture(t, 3, 2000), "html", Options{}))
		t.Logf("loaded in %.0f ms, listed in %.0f ms, sorted by name in %.0f ms",
			evaluate[float64](t, b, `performance.getEntriesByType("navigation")[0].domComplete`), b.set(t, "trial", "all"), b.set(t, "sort", "name"))
		b.wantText(t, "#tally", "10000 of 10000 pods")
		// The page is quick because it stays small, which a slow machine cannot change.
		elements := evaluate[int](t, b, `new Promise(done => {
			const rows = document.getElementById("rows");
			rows.addEventListener("scroll", () => done(document.querySelectorAll("*").length));
			rows.scrollTop = rows.scrollHeight;
		})`)
		if elements > 2000 {
			t.Errorf("the page has %d elements", elements)
		}
		b.wantText(t, firstRow+":last-child", "acme-web-1999")
	})
}

// TestScreenshots checks each way of viewing a report. With -artifacts it keeps the pictures.
func TestScreenshots(t *testing.T) {
	page := drawn(t, viewWith(t, withOperator(fixture(t, 7, 6)), Options{}, sampleFinding()), "html")
	if *runFolder != "" {
		run, err := results.Load(*runFolder)
		check(t, err)
		page = written(t, run, "html", Options{})
	}
	b := newBrowser(t)
	b.open(t, page)
	for _, c := range []struct {
		name, scheme, vision string
		width                int64
	}{
		{"light", "light", "none", 1200}, {"dark", "dark", "none", 1200}, {"narrow", "light", "none", 360}, {"grey", "light", "achromatopsia", 1200},
	} {
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: c.scheme}},
		})
		check(t, err)
		_, err = chromedp.Call(b.ctx, emulation.SetEmulatedVisionDeficiency, emulation.SetEmulatedVisionDeficiencyParams{
			Type: emulation.SetEmulatedVisionDeficiencyType(c.vision),
		})
		check(t, err)
		check(t, chromedp.Do(b.ctx, chromedp.EmulateViewport(c.width, 800)))
		picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		check(t, err)
		check(t, os.WriteFile(filepath.Join(t.ArtifactDir(), c.name+".png"), picture, 0o644))

		if width := evaluate[int64](t, b, "document.documentElement.scrollWidth"); width > c.width {
			t.Errorf("%s: the page is %d pixels wide, and the screen %d", c.name, width, c.width)
		}
		if poor := evaluate[[]string](t, b, poorContrast); len(poor) > 0 {
			t.Errorf("%s: too little contrast in %s", c.name, poor)
		}
	}
}

// poorContrast lists the colours that miss WCAG's ratios: 4.5 for text and 3 for graphics.
const poorContrast = `{
	const luminance = name => {
		const probe = document.body.appendChild(document.createElement("i"));
		probe.style.color = "var(--" + name + ")";
		const [r, g, b] = getComputedStyle(probe).color.match(/\d+/g).map(v => ((v / 255 + 0.055) / 1.055) ** 2.4);
		probe.remove();
		return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
	};
	const below = (least, names) => names.filter(name => Math.abs(Math.log(luminance(name) / luminance("paper"))) < Math.log(least));
	[...below(4.5, ["ink", "muted", "pass", "fail", "open"]), ...below(3, ["c0", "c1", "c2", "c3", "c4", "c5"])];
}`
