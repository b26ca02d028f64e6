//go:build live

package timeline_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/scenarios/internal/timeline"
)

// open shows the page in a headless Chromium or Chrome from PATH.
func open(t *testing.T, page timeline.Page) context.Context {
	g := NewWithT(t)
	var html strings.Builder
	g.Expect(timeline.HTML(&html, page)).To(Succeed())
	path := filepath.Join(t.TempDir(), "timeline.html")
	g.Expect(os.WriteFile(path, []byte(html.String()), 0o600)).To(Succeed())

	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.DisableGPU, chromedp.WindowSize(1400, 900), chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true))...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	g.Expect(chromedp.Do(ctx, chromedp.Navigate("file://"+path))).To(Succeed())
	return ctx
}

func TestLivePageInABrowser(t *testing.T) {
	g := NewWithT(t)
	ctx := open(t, stolen())
	value := func(expression string) any {
		result, err := chromedp.Run(ctx, chromedp.Evaluate[any](expression))
		g.Expect(err).NotTo(HaveOccurred())
		return result
	}
	click := func(selector string) {
		g.Expect(chromedp.Do(ctx, chromedp.Click(selector))).To(Succeed())
	}
	const openSteps = `[...document.querySelectorAll("details[open]")].map(step => step.id)`

	g.Expect(value(openSteps)).To(ConsistOf("step-8"), "the broken step is open from the start")
	g.Expect(value(`document.querySelector("#step-8 .why").innerText`)).To(Equal("✗ no-steal m1 went to the rival " + markup))

	click("#step-3 summary")
	g.Expect(value(openSteps)).To(ConsistOf("step-3"))
	g.Expect(value(`document.querySelector("#step-3 pre").innerText`)).To(Equal(markup))
	g.Expect(value(`document.images.length`)).To(BeZero())
	g.Expect(value(`document.title`)).To(HavePrefix("stolen"))

	g.Expect(value(`{
		const arrow = document.querySelector("#step-3 .right").getBoundingClientRect();
		const heads = [...document.querySelectorAll(".heads b")];
		const under = x => heads.find(head => {
			const box = head.getBoundingClientRect();
			return Math.abs(box.left + box.width / 2 - x) < 2;
		})?.innerText;
		[under(arrow.left), under(arrow.right)];
	}`)).To(HaveExactElements("Connector", "Host"), "an arrow runs from lifeline to lifeline")

	click(`[data-follow="m2"]`)
	g.Expect(value(`[...document.querySelectorAll("details:not(.dimmed)")].map(step => step.id)`)).To(ConsistOf("step-9"))

	click(".track .stop.carried")
	g.Eventually(func() any { return value(openSteps) }, time.Minute).Should(ConsistOf("step-4"))
}
