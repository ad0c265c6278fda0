package e2e

import (
	"bytes"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"testing"

	"assay/internal/browsertest"
	"assay/internal/forge/gitea/giteatest"
	"assay/internal/model/modeltest"
)

// TestPictureOfAReview redraws the README's picture: CI_PICTURE=$PWD/docs/images/gitea-review.png go test ./internal/e2e -run TestPicture
func TestPictureOfAReview(t *testing.T) {
	destination := os.Getenv("CI_PICTURE")
	if destination == "" {
		t.Skip("CI_PICTURE names no file to write")
	}
	const (
		before = "PAGE_SIZE = 20\n\n\ndef page(orders, number):\n    start = (number - 1) * PAGE_SIZE\n    return orders[start:start + PAGE_SIZE]\n"
		faulty = "    return len(orders) // PAGE_SIZE"
	)
	chromium := browsertest.Find(t)
	g := newTeahouse(t, giteatest.Files{"orders/paging.py": before})
	for login, user := range map[string]*giteatest.User{"maintainer": g.maintainer, "assay": g.bot} {
		g.gitea.Admin(t).Do("POST", "/admin/users/"+user.Login+"/rename", giteatest.Fields{"new_username": login}, nil)
		user.Login = login
	}
	g.serve("ASSAY_MODEL=scripted-model")
	g.modelDoes(modeltest.InTurn(answerWith("Adds `page_count`, so that the list of orders can show how many pages it has.", claim{
		Path: "orders/paging.py", Quote: faulty, Severity: "blocker", Title: "The last, partly filled page is not counted",
		Body:        "Floor division drops the remainder. With 45 orders this gives 2 pages, so the last 5 orders cannot be reached.",
		Replacement: new("    return (len(orders) + PAGE_SIZE - 1) // PAGE_SIZE"),
	})))
	pr, _ := g.open(g.maintainer, g.repo, "Show the number of pages", giteatest.Files{"orders/paging.py": before + "\n\ndef page_count(orders):\n" + faulty + "\n"})
	g.same("the commented lines", commentedLines(pr), []string{"orders/paging.py:10 +" + faulty})

	shot := filepath.Join(t.TempDir(), "page.png")
	chromium.Load(pr.URL(), "--screenshot="+shot, "--window-size=1200,1900", "--hide-scrollbars", "--virtual-time-budget=5000")
	pixels, err := os.ReadFile(shot)
	if err != nil {
		t.Fatal(err)
	}
	page, err := png.Decode(bytes.NewReader(pixels))
	if err != nil {
		t.Fatal(err)
	}
	review := page.(interface {
		SubImage(image.Rectangle) image.Image
	}).SubImage(image.Rect(8, 648, 878, 1800))
	var cropped bytes.Buffer
	if err := (&png.Encoder{CompressionLevel: png.BestCompression}).Encode(&cropped, review); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(destination, cropped.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
}
