package giteatest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"testing"
)

// Fields is a request's JSON.
type Fields map[string]any

// User is an account. Its methods fail the test that made it if Gitea refuses.
type User struct {
	// Token has every scope.
	Login, Token string

	t      testing.TB
	server *Server
}

// Admin is the instance's administrator.
func (s *Server) Admin(t testing.TB) *User {
	return &User{Login: "keeper", Token: s.adminToken, t: t, server: s}
}

// User makes an account whose login is the role and a number.
func (s *Server) User(t testing.TB, role string) *User {
	t.Helper()
	u := &User{Login: fmt.Sprint(role, s.users.Add(1)), t: t, server: s}
	s.Admin(t).Do("POST", "/admin/users", Fields{"username": u.Login, "email": u.Login + "@example.test", "password": Password, "must_change_password": false}, nil)
	u.Token = u.NewToken("all")
	return u
}

// NewToken makes a token with scopes such as "write:issue".
func (u *User) NewToken(scopes ...string) string {
	u.t.Helper()
	var token struct{ SHA1 string }
	byPassword := User{Token: u.Login + ":" + Password, t: u.t, server: u.server}
	byPassword.Do("POST", "/users/"+u.Login+"/tokens", Fields{"name": fmt.Sprint(scopes), "scopes": scopes}, &token)
	return token.SHA1
}

// Do calls the API at a path below /api/v1. Either of body and answer may be nil.
func (u *User) Do(method, path string, body, answer any) {
	u.t.Helper()
	status, data, err := u.server.request(u.Token, method, path, body)
	if err == nil && answer != nil && status/100 == 2 {
		err = json.Unmarshal(data, answer)
	}
	if status == http.StatusInternalServerError {
		log, _ := os.ReadFile(u.server.log)
		u.t.Logf("the end of Gitea's log: %s", log[max(0, len(log)-2000):])
	}
	if err != nil || status/100 != 2 {
		u.t.Fatalf("%s %s: status %d, %v: %s", method, path, status, err, data)
	}
}

// request takes a token, or "login:password".
func (s *Server) request(credential, method, path string, body any) (status int, answer []byte, err error) {
	var data []byte
	if body != nil {
		if data, err = json.Marshal(body); err != nil {
			return 0, nil, err
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, method, s.URL.String()+"/api/v1"+path, bytes.NewReader(data))
	if err != nil {
		return 0, nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Authorization", "token "+credential)
	if login, password, found := bytes.Cut([]byte(credential), []byte(":")); found {
		req.SetBasicAuth(string(login), string(password))
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return 0, nil, err
	}
	defer resp.Body.Close()
	answer, err = io.ReadAll(resp.Body)
	return resp.StatusCode, answer, err
}

// pages reads a list that Gitea pages. The path ends in "?" or "&".
func pages[T any](u *User, path string) (all []T) {
	u.t.Helper()
	for number := 1; ; number++ {
		var page []T
		u.Do("GET", fmt.Sprint(path, "page=", number), nil, &page)
		if all = append(all, page...); len(page) < PageSize {
			return all
		}
	}
}
