package githubtest

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// App is a GitHub App that is installed on the repository.
type App struct {
	// User is its bot. That Token is ready-made, with all the App's permissions.
	*User
	// ID and ClientID each name the App. Key is its private key in PEM.
	ID, ClientID, Key string

	grants       Grants
	installation int64
	removed      bool
}

// appKey serves every App, as making one is slow.
var appKey = sync.OnceValues(func() (*rsa.PrivateKey, error) { return rsa.GenerateKey(rand.Reader, 2048) })

// App installs an App. With nil grants, it has more permissions than Assay needs.
func (s *Server) App(slug string, grants Grants) *App {
	s.t.Helper()
	key, err := appKey()
	if err != nil {
		s.t.Fatal(err)
	}
	if grants == nil {
		grants = Grants{"contents": "write", "pull_requests": "write", "checks": "write", "statuses": "write", "members": "read"}
	}
	defer s.lock()()
	id := strconv.FormatInt(s.nextID(), 10)
	app := &App{
		User: s.addUser(slug+"[bot]", true), ID: id, ClientID: "Iv23li" + id, grants: grants, installation: s.nextID(),
		Key: string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})),
	}
	app.Token = s.issue("ghs_", app.User, grants)
	s.apps = append(s.apps, app)
	return app
}

// Uninstall leaves an App able to prove who it is, but unable to get a token.
func (s *Server) Uninstall(app *App) {
	defer s.lock()()
	app.removed = true
}

// appOf returns the App that signed proof, if it follows GitHub's rules.
func (s *Server) appOf(proof string) *App {
	var claims jwt.RegisteredClaims
	_, err := jwt.ParseWithClaims(proof, &claims, func(*jwt.Token) (any, error) {
		key, err := appKey()
		return key.Public(), err
	}, jwt.WithValidMethods([]string{"RS256"}), jwt.WithExpirationRequired(), jwt.WithIssuedAt())
	if err != nil || claims.IssuedAt == nil || time.Until(claims.ExpiresAt.Time) > 10*time.Minute {
		return nil
	}
	for _, app := range s.apps {
		if claims.Issuer == app.ID || claims.Issuer == app.ClientID {
			return app
		}
	}
	return nil
}

func (s *Server) getInstallation(c *call) answer {
	if c.app.removed {
		return notFound
	}
	return answer{body: object{"id": c.app.installation, "app_slug": c.app.slug(), "permissions": c.app.grants}}
}

func (s *Server) createToken(c *call) answer {
	var request struct {
		Repositories []string
		Permissions  Grants
	}
	if !s.decode(c, &request) || c.app.removed || c.id("installation_id") != c.app.installation {
		return notFound
	}
	if slices.ContainsFunc(request.Repositories, func(name string) bool { return name != repoName && !s.neighbour(owner+"/"+name).hasApp(c.app.User) }) {
		return refuse(http.StatusUnprocessableEntity, "There is at least one repository that does not exist or is not accessible to the parent installation.")
	}
	for scope, level := range request.Permissions {
		if !c.app.grants.allow(scope, level) {
			return refuse(http.StatusUnprocessableEntity, "The permissions requested are not granted to this installation.")
		}
	}
	if request.Permissions == nil {
		request.Permissions = c.app.grants
	}
	token := s.issue("ghs_", c.app.User, nil)
	s.tokens[token] = credential{user: c.app.User, grants: request.Permissions, only: request.Repositories}
	return answer{http.StatusCreated, object{
		"token": token, "permissions": request.Permissions,
		"expires_at": time.Now().UTC().Add(time.Hour).Truncate(time.Second),
	}}
}
