package journal

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"postmq/core"
)

// PullRequest is a pull request that a build session worked on.
type PullRequest struct {
	URL        string    `json:"url" is:"required" max:"2000"`
	Provider   string    `json:"provider,omitzero" is:"lower" max:"64"`
	Number     int       `json:"number,omitzero" range:"1,2147483647"`
	Repository string    `json:"repository,omitzero" max:"500"`
	WorkItem   *WorkItem `json:"work_item,omitzero"`
}

// WorkItem is the issue or ticket that a pull request is for.
type WorkItem struct {
	URL  string `json:"url" is:"required" max:"2000"`
	Kind string `json:"kind,omitzero" max:"100"`
}

// parseLink accepts only what is safe to store and to show as a link.
func parseLink(field, link string) (*url.URL, error) {
	u, err := url.Parse(link)
	switch {
	case err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http" || len(link) > 2000:
		return nil, core.Malformed(field, "must be an http or https URL of at most 2000 characters")
	case u.User != nil:
		if _, secret := u.User.Password(); secret {
			return nil, core.Malformed(field, "must not hold a password")
		}
	}
	return u, nil
}

// checkLink is parseLink for a link that may be left out.
func checkLink(field, link string) (err error) {
	if link != "" {
		_, err = parseLink(field, link)
	}
	return err
}

// shapeOf reads a pull request's URL by its path alone, since any host may run
// GitHub Enterprise or Azure DevOps Server.
func shapeOf(u *url.URL) PullRequest {
	parts := strings.FieldsFunc(u.Path, func(r rune) bool { return r == '/' })
	for i := 2; i+1 < len(parts); i++ {
		number, err := strconv.ParseUint(parts[i+1], 10, 31)
		if err != nil || number == 0 {
			continue
		}
		var provider, repository string
		switch marker := strings.ToLower(parts[i]); {
		case marker == "pull" && i == 2:
			provider, repository = "github", parts[0]+"/"+parts[1]
		case marker == "pullrequest" && strings.EqualFold(parts[i-2], "_git"):
			provider, repository = "azure_devops", strings.Join(slices.Concat(parts[:i-2], parts[i-1:i]), "/")
		case marker == "merge_requests" && parts[i-1] == "-":
			provider, repository = "gitlab", strings.Join(parts[:i-1], "/")
		default:
			continue
		}
		// Percent escapes can spell bytes that PostgreSQL cannot store.
		repository = strings.ToValidUTF8(strings.ReplaceAll(repository, "\x00", "\uFFFD"), "\uFFFD")
		return PullRequest{Provider: provider, Repository: repository, Number: int(number)}
	}
	return PullRequest{Provider: "other"}
}

// completed fills in what the caller left out from the URL, which field names.
func (pr PullRequest) completed(field string) (PullRequest, error) {
	u, err := parseLink(field, pr.URL)
	if err != nil {
		return pr, err
	}
	shape := shapeOf(u)
	pr.Provider = cmp.Or(pr.Provider, shape.Provider)
	pr.Number = cmp.Or(pr.Number, shape.Number)
	pr.Repository = cmp.Or(pr.Repository, shape.Repository)
	return pr, nil
}

func completePRs(given []PullRequest) (prs List[PullRequest], err error) {
	prs = make(List[PullRequest], len(given))
	for i, pr := range given {
		if prs[i], err = pr.completed(core.ItemPath("related_prs", i, "url")); err != nil {
			return nil, err
		}
		if pr.WorkItem != nil {
			if err := checkLink(core.ItemPath("related_prs", i, "work_item.url"), pr.WorkItem.URL); err != nil {
				return nil, err
			}
		}
	}
	return prs, nil
}

func prsAt(links []string) (prs List[PullRequest], err error) {
	prs = make(List[PullRequest], len(links))
	for i, link := range links {
		if prs[i], err = (PullRequest{URL: link}).completed(core.ItemPath("related_pr_urls", i, "")); err != nil {
			return nil, err
		}
	}
	return prs, nil
}
