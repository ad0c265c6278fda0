package giteatest

import (
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"
)

// Reply answers a comment on a line of the head as a browser does, since the API cannot.
func (u *User) Reply(p *PullRequest, first int64, body string) {
	u.t.Helper()
	comments := p.InlineComments()
	at := comments[slices.IndexFunc(comments, func(c sdk.PullReviewComment) bool { return c.ID == first })]
	u.submit(p.URL()+"/files/reviews/comments", url.Values{
		"origin": {"diff"}, "side": {"proposed"}, "path": {at.Path}, "line": {fmt.Sprint(at.LineNum)},
		"reply": {fmt.Sprint(at.ReviewID)}, "single_review": {"true"}, "content": {body},
	})
}

// submit signs in, and sends a page's form.
func (u *User) submit(address string, form url.Values) {
	u.t.Helper()
	jar, _ := cookiejar.New(nil) // It cannot fail.
	browser := &http.Client{Jar: jar, Timeout: patience}
	post := func(address string, form url.Values) {
		u.t.Helper()
		req, err := http.NewRequestWithContext(u.t.Context(), http.MethodPost, address, strings.NewReader(form.Encode()))
		if err != nil {
			u.t.Fatal(err)
		}
		req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		resp, err := browser.Do(req)
		if err != nil {
			u.t.Fatal(err)
		}
		defer resp.Body.Close()
		if page, _ := io.ReadAll(resp.Body); resp.StatusCode != http.StatusOK {
			u.t.Fatalf("%s: status %d: %.300s", address, resp.StatusCode, page)
		}
	}
	post(u.server.URL.String()+"/user/login", url.Values{"user_name": {u.Login}, "password": {Password}})
	for _, cookie := range jar.Cookies(u.server.URL) {
		if cookie.Name == "_csrf" {
			form.Set("_csrf", cookie.Value)
		}
	}
	post(address, form)
}
