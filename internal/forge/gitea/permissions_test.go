package gitea_test

import (
	"fmt"
	"slices"
	"testing"

	"assay/internal/forge"
	"assay/internal/forge/gitea"
	"assay/internal/forge/gitea/giteatest"
)

func TestRightsInAnOrganisation(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t), t.Context()
	org := s.owner.Login + "-org"
	s.owner.Do("POST", "/orgs", giteatest.Fields{"username": org, "visibility": "limited"}, nil)
	s.owner.Do("POST", "/orgs/"+org+"/repos", giteatest.Fields{"name": "demo", "default_branch": "main"}, nil)
	s.repo.Name = org + "/demo"
	team := func(name string, units giteatest.Fields) (member *giteatest.User, join func(*giteatest.User)) {
		var made struct{ ID int }
		s.owner.Do("POST", "/orgs/"+org+"/teams", giteatest.Fields{"name": name, "permission": "read", "includes_all_repositories": true, "units_map": units}, &made)
		join = func(user *giteatest.User) {
			s.owner.Do("PUT", fmt.Sprintf("/teams/%d/members/%s", made.ID, user.Login), nil, nil)
		}
		member = s.server.User(t, name)
		join(member)
		return member, join
	}
	coder, joinCoders := team("coder", giteatest.Fields{"repo.code": "write", "repo.issues": "read", "repo.pulls": "write"})
	triager, _ := team("triager", giteatest.Fields{"repo.code": "read", "repo.issues": "write", "repo.pulls": "write"})
	bot := s.as(s.bot)
	permission := func(user *giteatest.User) forge.Permission { return must(bot.Permission(ctx, user.Login))(t) }

	s.repo.Grant(s.bot, "write")
	fails(t, errOf(bot.Permission(ctx, s.owner.Login)), forge.ErrForbidden, "grant admin rights on the repository")
	s.repo.Grant(s.bot, "admin")
	equal(t, "the owner", permission(s.owner), forge.CanWrite)
	equal(t, "a stranger", permission(s.stranger), forge.CannotWrite)
	fails(t, errOf(bot.Permission(ctx, coder.Login)), forge.ErrForbidden, "a place in each team")
	joinCoders(s.bot)
	equal(t, "in a team that writes code", permission(coder), forge.CanWrite)
	equal(t, "in a team that only labels", permission(triager), forge.CannotWrite)

	narrow := must(gitea.New(s.options(s.bot.NewToken("write:repository", "write:issue"))))(t)
	fails(t, errOf(narrow.Self(ctx)), forge.ErrForbidden, "`read:user`")
	missing := s.options(s.bot.Token)
	missing.Repo += "-missing"
	fails(t, errOf(must(gitea.New(missing))(t).Permission(ctx, s.owner.Login)), nil, "did not find it")

	var issue struct{ Number int }
	var shared struct{ ID int64 }
	var borne []struct{ ID int64 }
	s.owner.Do("POST", s.repo.API()+"/issues", giteatest.Fields{"title": "To label"}, &issue)
	s.owner.Do("POST", "/orgs/"+org+"/labels", giteatest.Fields{"name": "Shared", "color": "#00aa00"}, &shared)
	equal(t, "labelling", bot.Writer().AddLabels(ctx, issue.Number, []string{"shared"}), nil)
	s.owner.Do("GET", fmt.Sprintf("%s/issues/%d/labels", s.repo.API(), issue.Number), nil, &borne)
	equal(t, "the organisation's label", borne, []struct{ ID int64 }{shared})

	equal(t, "under a limited owner", must(bot.Repository(ctx, s.repo.Name))(t).Visibility, forge.Internal)
	s.owner.Do("PATCH", "/orgs/"+org, giteatest.Fields{"visibility": "private"}, nil)
	equal(t, "under a private owner", must(bot.Repository(ctx, s.repo.Name))(t).Visibility, forge.Private)
	s.owner.Do("PATCH", s.repo.API(), giteatest.Fields{"private": true}, nil)
	equal(t, "a team's member reads", must(s.as(s.owner).CanRead(ctx, s.repo.Name, triager.Login))(t), true)
	equal(t, "a stranger reads", must(s.as(s.owner).CanRead(ctx, s.repo.Name, s.stranger.Login))(t), false)
	fails(t, errOf(bot.Readers(ctx, s.repo.Name)), forge.ErrForbidden, "a place in each team")
	equal(t, "readers", must(s.as(s.owner).Readers(ctx, s.repo.Name))(t), slices.Sorted(slices.Values([]string{s.owner.Login, s.bot.Login, coder.Login, triager.Login})))
}
