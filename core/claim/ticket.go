package claim

import (
	"time"

	"postmq/core"
)

// State is where a claim stands. Clients take any but the first three as ended.
type State string

// The states of a claim.
const (
	Queued State = "queued"
	// Granted has its fence, and waits for an adapter to admit it.
	Granted   State = "granted"
	Admitted  State = "admitted"
	Released  State = "released"
	Cancelled State = "cancelled"
	TimedOut  State = "timed_out"
	Refused   State = "refused"
	Expired   State = "expired"
	Revoked   State = "revoked"
)

// Occupancy is what a claim takes of its resource. It outlasts the claim until
// someone has shown that the job left the resource clean.
type Occupancy string

// The occupancies.
const (
	Vacant      Occupancy = "none"
	Held        Occupancy = "held"
	Reconciling Occupancy = "reconciling"
	Quarantined Occupancy = "quarantined"
)

const (
	purposeJob         = "job"
	purposeMaintenance = "maintenance"
	policyFinish       = "finish"
	policyYield        = "yield"
	policyNone         = "none"
)

// Terms is what is stored of a claim.
type Terms struct {
	ID                  core.ID   `json:"claim_id" db:"claim_id"`
	WorkspaceID         core.ID   `json:"-" db:"workspace_id"`
	ProjectID           core.ID   `json:"project_id" db:"project_id"`
	ResourceID          core.ID   `json:"resource_id" db:"resource_id"`
	AccountID           core.ID   `json:"ai_account_id" db:"ai_account_id"`
	LineageID           core.ID   `json:"-" db:"lineage_id"`
	HolderInstance      string    `json:"holder_instance" db:"holder_instance"`
	State               State     `json:"state" db:"state" enum:"queued,granted,admitted,released,cancelled,timed_out,refused,expired,revoked"`
	Occupancy           Occupancy `json:"occupancy" db:"occupancy" enum:"none,held,reconciling,quarantined"`
	Arrival             int64     `json:"-" db:"arrival"`
	Fence               *int64    `json:"fence" db:"fence" doc:"Higher than that of every earlier grant on the resource."`
	Mode                Mode      `json:"mode" db:"mode" enum:"exclusive,shared"`
	Quantity            int       `json:"quantity" db:"quantity"`
	Purpose             string    `json:"purpose" db:"purpose" enum:"job,maintenance"`
	YieldPolicy         string    `json:"yield_policy" db:"yield_policy" enum:"finish,checkpoint,yield,cancel,none"`
	TTLSeconds          int       `json:"ttl_seconds" db:"ttl_seconds"`
	ExpectedSeconds     *int      `json:"expected_seconds" db:"expected_seconds"`
	Job                 core.JSON `json:"job" db:"job"`
	BuildSessionID      core.Text `json:"build_session_id" db:"build_session_id"`
	ResumesClaimID      core.ID   `json:"resumes_claim_id" db:"resumes_claim_id"`
	DisplacedAt         core.Time `json:"-" db:"displaced_at"`
	DrainDeadlineAt     core.Time `json:"-" db:"drain_deadline_at"`
	DrainReason         core.Text `json:"-" db:"drain_reason"`
	YieldsAsked         int       `json:"-" db:"yields_asked"`
	DrainsAsked         int       `json:"-" db:"drains_asked"`
	Execution           core.Text `json:"execution" db:"execution"`
	ExecutionObservedAt core.Time `json:"execution_observed_at" db:"execution_observed_at"`
	DeviceObservedAt    core.Time `json:"device_observed_at" db:"device_observed_at"`
	Receipt             core.JSON `json:"receipt" db:"receipt" doc:"The latest evidence of how the job left the resource."`
	CreatedAt           core.Time `json:"created_at" db:"created_at"`
	WaitDeadlineAt      core.Time `json:"wait_deadline_at" db:"wait_deadline_at"`
	GrantedAt           core.Time `json:"granted_at" db:"granted_at"`
	ExpiresAt           core.Time `json:"expires_at" db:"expires_at" doc:"When the claim is lost, unless it is admitted or renewed."`
	EndedAt             core.Time `json:"ended_at" db:"ended_at"`
	EndReason           core.Text `json:"end_reason" db:"end_reason"`
}

// Holds reports whether the claim is granted or admitted.
func (t *Terms) Holds() bool { return t.State == Granted || t.State == Admitted }

// Live reports whether the claim has not ended.
func (t *Terms) Live() bool { return t.State == Queued || t.Holds() }

func (t *Terms) drains() bool { return !t.DrainDeadlineAt.IsZero() }

// stuck reports whether the claim has ended but still takes up its resource.
func (t *Terms) stuck() bool { return t.Occupancy == Reconciling || t.Occupancy == Quarantined }

// ticket is a claim on a board.
type ticket struct {
	Terms
	AccountName    string `db:"friendly_name"`
	AccountRevoked bool   `db:"account_revoked"`

	node  *node
	dirty bool
	// was is the state that it was loaded in, which a long poll may be waiting for it to leave. A new claim has none.
	was State
}

func (t *ticket) checkFence(fence *int64) error {
	if fence == nil && t.node.IsLock() || fence != nil && t.Fence != nil && *fence == *t.Fence {
		return nil
	}
	if fence == nil {
		return core.Malformed("fence", "is required")
	}
	return FenceStale.Errorf("That is not this claim's fence. Stop using the resource, and read the claim again.")
}

// ClaimRef names a claim in an input.
type ClaimRef struct {
	ClaimID core.ID `json:"claim_id" is:"required"`
}

func seconds(n int) time.Duration { return time.Duration(n) * time.Second }
