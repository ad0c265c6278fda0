package page

import (
	"bytes"
	"fmt"
	"html"
	"image/color"
	"image/png"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"assay/internal/browsertest"
	"assay/internal/server/store/storetest"
)

// bait asks the server for /bait/NAME/fetched, and a script of it for /bait/NAME/ran.
func bait(name string) string {
	return fmt.Sprintf(`"></title><img src=/bait/%s/fetched><script>document.write('<img src=/bait/%[1]s/ran>')</script>`, name)
}

// stage serves the page beside variants that each lack one defence, and notes the bait that is taken.
type stage struct {
	page   http.Handler
	frames []string
	mu     sync.Mutex
	taken  map[string]bool
}

func (s *stage) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	r.SetBasicAuth("", token) // A browser with no window has nowhere to type it.
	switch variant, rest, _ := strings.Cut(r.URL.RequestURI()[1:], "/"); variant {
	case "bait":
		s.mu.Lock()
		defer s.mu.Unlock()
		s.taken[rest] = true
	case "frames":
		w.Header().Set("Content-Type", "text/html")
		for _, path := range s.frames {
			fmt.Fprintf(w, `<iframe src="%s"></iframe>`, html.EscapeString(path))
		}
	case "no-policy":
		frame, path, _ := strings.Cut(rest, "/")
		answer, inner := httptest.NewRecorder(), httptest.NewRequestWithContext(r.Context(), http.MethodGet, "/"+path, nil)
		inner.Header = r.Header
		s.page.ServeHTTP(answer, inner)
		fmt.Fprintf(w, "%s<img src=/bait/shown/%s/%d>", answer.Body, frame, answer.Code)
	case "no-escaping":
		w.Header().Set("Content-Security-Policy", strings.Replace(policy, "frame-ancestors 'none'", "", 1))
		fallthrough
	case "neither":
		w.Header().Set("Content-Type", "text/html")
		_, _ = io.WriteString(w, bait(variant))
	default:
		s.page.ServeHTTP(w, r)
	}
}

func TestInChromium(t *testing.T) {
	chromium := browsertest.Find(t)
	h := newHarness(t, storetest.Open(t, storetest.SQLite(t)), "")
	s := &stage{page: New(h.Options), frames: []string{"/neither/", "/no-escaping/"}, taken: map[string]bool{}}
	want := []string{"neither/fetched", "neither/ran"}
	for i, path := range h.showEverywhere(bait("page")) {
		s.frames, want = append(s.frames, fmt.Sprint("/no-policy/", i, path)), append(want, fmt.Sprint("shown/", i, "/200"))
	}
	server := httptest.NewServer(s)
	defer server.Close()

	shot := filepath.Join(t.TempDir(), "overview.png")
	parse(t, chromium.Load(server.URL+root, "--screenshot="+shot, "--window-size=800,600")).says(bait("page")).isInert()
	pixels, err := os.ReadFile(shot)
	must(t, err)
	picture, err := png.Decode(bytes.NewReader(pixels))
	must(t, err)
	backgrounds := []color.Color{color.RGBA{0xf5, 0xf6, 0xf8, 0xff}, color.RGBA{0x10, 0x13, 0x18, 0xff}}
	if got := color.RGBAModel.Convert(picture.At(2, 200)); !slices.Contains(backgrounds, got) {
		t.Errorf("the background is %v, so the stylesheet was not applied", got)
	}

	// Escaping and the policy must each be enough alone. With neither, the bait works.
	chromium.Load(server.URL + "/frames/")
	s.mu.Lock()
	defer s.mu.Unlock()
	if got := slices.Sorted(maps.Keys(s.taken)); !slices.Equal(got, want) {
		t.Errorf("the browser asked for %q, want %q", got, want)
	}
}
