package claim

import (
	"context"
	"slices"
	"strings"

	"postmq/core"
)

// Survey is a resource with all that goes on in it, at one instant.
type Survey struct {
	Resource
	// Occupants and Queue include claims on its parents and children, which keep it from being claimed too.
	Occupants, Queue []Claim
	Parent           *Ref
	Children         []Child
}

// Child is a part of a surveyed resource.
type Child struct {
	Ref
	Kind, Availability string
}

// SurveyResource declares survey_resource.
func (s *Claims) SurveyResource() core.Op[ResourceRef, Survey] {
	return core.Op[ResourceRef, Survey]{
		Spec: core.Spec{
			Name:    "survey_resource",
			Summary: "Read a resource with every holder, its queue in order, its parent and its children.",
			Access:  core.Access{Role: core.Viewer},
			Codes:   []core.Code{ResourceNotFound},
		},
		Run: func(ctx context.Context, call *core.Call, in ResourceRef) (Survey, error) {
			return inspect(ctx, s, call, target{resourceID: in.ResourceID}, (*scene).survey)
		},
	}
}

func (sc *scene) survey() Survey {
	n := sc.resource
	out := Survey{Resource: sc.showResource(n, sc.call)}
	for _, t := range sc.occupants(n) {
		out.Occupants = append(out.Occupants, sc.showClaim(t))
	}
	for _, t := range sc.line(n) {
		out.Queue = append(out.Queue, sc.showClaim(t))
	}
	if n.parent != nil {
		out.Parent = n.parent.ref()
	}
	for _, other := range sc.nodes {
		if other.parent == n {
			availability, _ := sc.availability(other)
			out.Children = append(out.Children, Child{*other.ref(), other.Kind, availability})
		}
	}
	slices.SortFunc(out.Children, func(x, y Child) int { return strings.Compare(x.DisplayName, y.DisplayName) })
	return out
}

// Stuck is a resource that ended claims keep reconciling or quarantined.
type Stuck struct {
	ResourceID  core.ID   `db:"resource_id"`
	DisplayName string    `db:"display_name"`
	Occupancy   Occupancy `db:"occupancy"`
	Since       core.Time `db:"since"`
	// Total counts every stuck resource, listed or not.
	Total int `db:"total"`
}

// StuckSurvey lists the resources that have been stuck longest.
type StuckSurvey struct {
	Resources []Stuck
}

const maxStuckListed = 20

// SurveyStuck declares survey_stuck_resources.
func (s *Claims) SurveyStuck() core.Op[core.None, StuckSurvey] {
	return core.Op[core.None, StuckSurvey]{
		Spec: core.Spec{
			Name:    "survey_stuck_resources",
			Summary: "List the resources that are reconciling or quarantined, longest first.",
			Access:  core.Access{Role: core.Viewer},
		},
		Run: func(ctx context.Context, call *core.Call, _ core.None) (out StuckSurvey, err error) {
			// Withdrawing a resource is how people say that they have seen to it.
			err = s.core.DB.SelectContext(ctx, &out.Resources, `
				SELECT resource_id, r.display_name, min(c.ended_at) AS since, count(*) OVER () AS total,
				       CASE WHEN bool_or(c.occupancy = 'quarantined') THEN 'quarantined' ELSE 'reconciling' END AS occupancy
				FROM claims c
				JOIN resources r USING (resource_id)
				WHERE r.workspace_id = $1 AND r.withdrawn_at IS NULL AND c.occupancy <> 'none' AND c.ended_at IS NOT NULL
				GROUP BY resource_id, r.display_name
				ORDER BY since, resource_id
				LIMIT $2`, call.Workspace.ID, maxStuckListed)
			return out, err
		},
	}
}
