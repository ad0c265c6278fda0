package page

import (
	"fmt"
	"strings"

	"assay/internal/config"
	"assay/internal/server/ledger"
)

// percent is a length in an SVG. With no fixed size, a chart fits any width and its text does not shrink.
type percent float64

func (p percent) String() string { return fmt.Sprintf("%.2f%%", float64(p)) }

const (
	// A chart's bars stand between these heights, and its dates below.
	plotTop, plotBottom percent = 5, 87
	// leastBar keeps a little from looking like nothing.
	leastBar percent = 0.6
)

const (
	labelEvery  = 7
	nearPercent = 80
)

// chart is of one unit's daily spend.
type chart struct {
	Name, Total, Today string
	Rules              []rule
	Bars               []bar
}

type rule struct {
	Y     percent
	Label string
}

type bar struct {
	X, Y, Width, Height, Middle percent
	Date, Amount                string
	Labelled, Today             bool
}

// chartsOf leaves out a unit in which nothing was spent, as money is without prices.
func chartsOf(days []ledger.Day) (charts []chart) {
	for _, unit := range []struct {
		name   string
		amount func(ledger.Day) int64
		words  func(int64) string
	}{
		{"Tokens", func(d ledger.Day) int64 { return d.Tokens }, brief},
		{"Money", func(d ledger.Day) int64 { return d.NanoUSD }, nanoDollars},
	} {
		var sum, most int64
		for _, d := range days {
			sum, most = sum+unit.amount(d), max(most, unit.amount(d))
		}
		if most == 0 {
			continue
		}
		top := roundUp(most)
		c := chart{Name: unit.name, Total: unit.words(sum), Today: unit.words(unit.amount(days[len(days)-1]))}
		for _, level := range []int64{0, top / 2, top} {
			c.Rules = append(c.Rules, rule{plotBottom - share(level, top, plotBottom-plotTop), strings.TrimSuffix(unit.words(level), ".00")})
		}
		slot := 100 / percent(len(days))
		for i, d := range days {
			height, left, ago := share(unit.amount(d), top, plotBottom-plotTop), slot*percent(i), len(days)-1-i
			c.Bars = append(c.Bars, bar{
				X: left + slot*0.14, Y: plotBottom - height, Width: slot * 0.72, Height: height, Middle: left + slot/2,
				Date: d.Start.Format("2 Jan"), Amount: unit.words(unit.amount(d)), Labelled: ago%labelEvery == 0, Today: ago == 0,
			})
		}
		charts = append(charts, c)
	}
	return charts
}

// roundUp gives a top for an axis, whose half is a round number too.
func roundUp(n int64) int64 {
	for size := int64(1); size <= 1e17; size *= 10 {
		for _, step := range []int64{2, 4, 6, 8, 10} {
			if step*size >= n {
				return step * size
			}
		}
	}
	return n
}

func share(part, whole int64, room percent) percent {
	if part <= 0 {
		return 0
	}
	return min(max(room*percent(part)/percent(whole), leastBar), room)
}

// gauge is one ceiling, and those who are nearest to it.
type gauge struct {
	Scope         config.Scope
	Limit, Window string
	Uses          []use
}

type use struct {
	Name, Amount string
	// Percent passes 100 when a ceiling was lowered after the spend.
	Percent int64
	Width   percent
	Tone    tone
}

var windows = map[config.Period]string{config.Hour: "an hour", config.Day: "a day", config.Month: "a month", config.Life: "in all"}

func gaugesOf(standings []ledger.Standing) (gauges []gauge) {
	for _, s := range standings {
		words, unit := brief, " "+string(s.Unit)
		if s.Unit == config.USD {
			words, unit = nanoDollars, ""
		}
		g := gauge{Scope: s.Scope, Limit: words(s.Limit) + unit, Window: windows[s.Period]}
		for _, top := range s.Top {
			u := use{top.Name, words(top.Used), int64(100 * float64(top.Used) / float64(s.Limit)), share(top.Used, s.Limit, 100), plain}
			switch {
			case top.Used <= 0:
				continue
			case top.Used >= s.Limit:
				u.Tone = bad
			case u.Percent >= nearPercent:
				u.Tone = warning
			}
			g.Uses = append(g.Uses, u)
		}
		gauges = append(gauges, g)
	}
	return gauges
}
