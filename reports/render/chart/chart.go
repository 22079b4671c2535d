// Package chart draws small SVG charts. Positions are percentages and sizes are
// pixels, so a chart fits any width while its text stays readable.
package chart

import (
	_ "embed"
	"fmt"
	"html"
	"math"
	"strings"

	"github.com/podstall/podstall/reports/render/escape"
)

// CSS styles the charts, in light and dark.
//
//go:embed chart.css
var CSS string

// A Chart is a plot with its title and legend.
type Chart struct {
	Title string
	// Caption says how to read it.
	Caption string
	Height  int
	X, Y    Axis
	// Beyond labels a band at the right, in which an X of +Inf is drawn.
	Beyond string
	Lines  []Line
	Marks  []Mark
	// Rules are vertical lines, each at an X. Labels name rows, and stand at the left, just above their Y.
	Rules, Labels []Label
	Legend        []Entry
}

// A Series is told from the others by colour, dash and marker together, so
// that none of the three is needed.
type Series int

// A Point is in the units of the axes.
type Point struct{ X, Y float64 }

// A Line joins points, directly or in steps.
type Line struct {
	Series Series
	Points []Point
	Steps  bool
	// Thin suits one of many lines.
	Thin bool
}

// A Mark is a single value, with text to show under the pointer.
type Mark struct {
	Series Series
	Point
	Tip string
	// Hollow marks a value that is only a bound.
	Hollow bool
}

// A Label names a place on an axis.
type Label struct {
	At   float64
	Text string
}

// An Entry of the legend names a series.
type Entry struct {
	Series Series
	Text   string
}

// Mark adds a mark.
func (c *Chart) Mark(s Series, at Point, tip string, hollow bool) {
	c.Marks = append(c.Marks, Mark{s, at, tip, hollow})
}

// Name adds a series to the legend.
func (c *Chart) Name(s Series, text string) { c.Legend = append(c.Legend, Entry{s, text}) }

// bandFrom is where the band for +Inf begins, as a share of the width.
const bandFrom = 0.88

func (c Chart) left(x float64) float64 {
	switch {
	case c.Beyond == "":
		return 100 * c.X.share(x)
	case math.IsInf(x, 1):
		return 100 * (1 + bandFrom) / 2
	}
	return 100 * (bandFrom - 0.04) * c.X.share(x)
}

func (c Chart) top(y float64) float64 { return 100 * (1 - c.Y.share(y)) }

// Inline returns the plot for an HTML page, which supplies CSS, title and legend.
// Tick labels hang outside of it, to the left and below.
func (c Chart) Inline() string {
	return fmt.Sprintf(`<svg class="chart" width="100%%" height="%d" role="img" aria-label="%s">%s</svg>`,
		c.Height, text(c.Title+". "+c.Caption), c.plot())
}

// Document returns the chart as a file of its own.
func (c Chart) Document() string {
	const width, margin, above, line = 720, 56, 52, 20
	var b strings.Builder
	below := above + c.Height + 48
	height := below + line*len(c.Legend)
	fmt.Fprintf(&b, `<svg xmlns="http://www.w3.org/2000/svg" class="chart" width="%d" height="%d" `+
		`viewBox="0 0 %[1]d %[2]d" role="img">`, width, height)
	fmt.Fprintf(&b, "\n<title>%s</title><desc>%s</desc>\n<style>%s</style>\n", text(c.Title), text(c.Caption), CSS)
	fmt.Fprintf(&b, `<rect class="paper" width="100%%" height="100%%"/><text class="title" x="16" y="26">%s</text>`,
		text(c.Title))
	fmt.Fprintf(&b, `<svg x="%d" y="%d" width="%d" height="%d">%s</svg>`,
		margin, above, width-margin-28, c.Height, c.plot())
	for i, e := range c.Legend {
		fmt.Fprintf(&b, `<g transform="translate(%d %d)">%s<text class="label" x="42" y="10">%s</text></g>`,
			margin, below+line*i-10, e.Series.Swatch(), text(e.Text))
	}
	return b.String() + "\n</svg>\n"
}

func (c Chart) plot() string {
	var b strings.Builder
	if c.Beyond != "" {
		fmt.Fprintf(&b, `<rect class="band" x="%g%%" width="%.1f%%" height="100%%"/>`, 100*bandFrom, 100*(1-bandFrom))
		fmt.Fprintf(&b, `<text class="label" x="%.1f%%" y="100%%" dy="17" text-anchor="middle">%s</text>`,
			c.left(math.Inf(1)), text(c.Beyond))
	}
	for _, y := range c.Y.ticks {
		fmt.Fprintf(&b, `<line class="grid" x2="100%%" y1="%.1f%%" y2="%.1[1]f%%"/>`+
			`<text x="-7" y="%.1[1]f%%" dy="4" text-anchor="end">%s</text>`, c.top(y), c.Y.format(y))
	}
	for _, l := range c.Labels {
		fmt.Fprintf(&b, `<line class="grid" x2="100%%" y1="%.1f%%" y2="%.1[1]f%%"/>`, c.top(l.At))
	}
	for _, x := range c.X.ticks {
		// On a narrow screen, a tick next to the band would run into its label.
		if c.Beyond != "" && c.X.share(x) > 0.92 {
			break
		}
		fmt.Fprintf(&b, `<line class="grid" x1="%.1f%%" x2="%.1[1]f%%" y2="100%%"/>`+
			`<text x="%.1[1]f%%" y="100%%" dy="17" text-anchor="middle">%s</text>`, c.left(x), c.X.format(x))
	}
	b.WriteString(`<line class="axis" x2="100%" y1="100%" y2="100%"/>`)
	for _, r := range c.Rules {
		fmt.Fprintf(&b, `<line class="rule" x1="%.1f%%" x2="%.1[1]f%%" y2="100%%"/>`+
			`<text class="label" x="%.1[1]f%%" y="-5" text-anchor="middle">%s</text>`, c.left(r.At), text(r.Text))
	}
	b.WriteString(`<svg viewBox="0 0 100 100" preserveAspectRatio="none">`)
	for _, l := range c.Lines {
		class := "line " + l.Series.class()
		if l.Thin {
			class += " thin"
		}
		fmt.Fprintf(&b, "\n"+`<path class="%s" d="%s"/>`, class, c.path(l))
	}
	b.WriteString("</svg>")
	for _, l := range c.Labels {
		fmt.Fprintf(&b, `<text class="label halo" x="2" y="%.1f%%" dy="-13">%s</text>`, c.top(l.At), text(l.Text))
	}
	for _, m := range c.Marks {
		fmt.Fprintf(&b, "\n"+`<svg x="%.1f%%" y="%.1f%%"><title>%s</title>%s</svg>`,
			c.left(m.X), c.top(m.Y), text(m.Tip), m.Series.marker(m.Hollow))
	}
	return b.String()
}

// path leaves out the points that no eye could tell from the last, so that its
// size does not grow with the data.
func (c Chart) path(l Line) string {
	const visible = 0.2
	var b strings.Builder
	var lastX, lastY float64
	for i, p := range l.Points {
		switch x, y := c.left(p.X), c.top(p.Y); {
		case i > 0 && i < len(l.Points)-1 && math.Abs(x-lastX) < visible && math.Abs(y-lastY) < 2*visible:
			continue
		case i == 0:
			fmt.Fprintf(&b, "M%.1f %.1f", x, y)
		case l.Steps:
			fmt.Fprintf(&b, "H%.1fV%.1f", x, y)
		default:
			fmt.Fprintf(&b, "L%.1f %.1f", x, y)
		}
		lastX, lastY = c.left(p.X), c.top(p.Y)
	}
	return b.String()
}

// Swatch draws the series' line and marker, for a legend.
func (s Series) Swatch() string {
	return fmt.Sprintf(`<svg class="chart swatch" width="34" height="12" aria-hidden="true">`+
		`<path class="line %s" d="M0 6H34"/><svg x="17" y="6">%s</svg></svg>`,
		s.class(), s.marker(false))
}

// Six colours and five shapes give thirty different series.
func (s Series) class() string { return fmt.Sprintf("c%d d%d", s%6, s%5) }

func (s Series) marker(hollow bool) string {
	shapes := [...]string{
		"M-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0", "M-4-4h8v8h-8z", "M0-5.5l5.5 9.5h-11z",
		"M0-5.5l5.5 5.5-5.5 5.5-5.5-5.5z", "M0 5.5l5.5-9.5h-11z",
	}
	class := "mark " + s.class()
	if hollow {
		class += " hollow"
	}
	return fmt.Sprintf(`<path class="%s" d="%s"/>`, class, shapes[s%5])
}

func text(s string) string { return html.EscapeString(escape.Terminal(s)) }
