package journal

import (
	"context"

	"postmq/core"
)

// RecordLessonInput is the input of record_lesson.
type RecordLessonInput struct {
	Prose
	InProject
	core.Idempotent
}

// NewLesson is a lesson that was just recorded.
type NewLesson struct {
	Lesson Lesson `json:"lesson"`
	core.Replay
}

// RecordLesson declares record_lesson.
func (j *Journal) RecordLesson() core.Op[RecordLessonInput, NewLesson] {
	return core.Op[RecordLessonInput, NewLesson]{
		Spec: core.Spec{
			Name:    "record_lesson",
			Summary: "Record something learned that later work should know.",
			Route:   "POST /v1/lessons",
			Access:  editors,
			Creates: true,
			Codes:   createCodes,
		},
		Run: j.recordLesson,
	}
}

func (j *Journal) recordLesson(ctx context.Context, call *core.Call, in RecordLessonInput) (out NewLesson, err error) {
	projectID, err := j.home(ctx, call, in.InProject)
	if err != nil {
		return out, err
	}
	request := creation[RecordLessonInput]{lessons, "record_lesson", in.IdempotencyKey, projectID, in}
	out.Lesson, out.Replay, err = create[Lesson](ctx, call, request, func(tx *core.Tx) (core.ID, error) {
		var r row
		r.setProse(in.Prose)
		r.set("updated_at", tx.Now)
		return r.insert(ctx, tx, lessons, projectID)
	})
	return out, err
}

// UpdateLessonInput is the input of update_lesson.
type UpdateLessonInput struct {
	LessonRef
	Rewording
	Status string `json:"status" enum:"active,retired"`
}

// UpdateLesson declares update_lesson.
func (j *Journal) UpdateLesson() core.Op[UpdateLessonInput, LessonResult] {
	return core.Op[UpdateLessonInput, LessonResult]{
		Spec: core.Spec{
			Name:    "update_lesson",
			Summary: "Reword or retire a lesson.",
			Route:   "PATCH /v1/lessons/{lesson_id}",
			Access:  editors,
			Codes:   changeCodes,
		},
		Run: func(ctx context.Context, call *core.Call, in UpdateLessonInput) (out LessonResult, err error) {
			out.Lesson, err = change(ctx, call, lessons, in.ID, func(tx *core.Tx, old Lesson, r *row) error {
				r.setProse(in.of(old.Prose))
				r.setIf(in.Status != "", "status", in.Status)
				r.set("updated_at", tx.Now)
				return old.requireUnpromoted()
			})
			return out, err
		},
	}
}

func (l LessonHeader) requireUnpromoted() error {
	if l.RuleID.IsZero() {
		return nil
	}
	return core.ResourceConflict.Errorf("This lesson has become the rule %s. Change that with update_rule.", l.RuleID)
}

// PromoteLessonInput is the input of promote_lesson.
type PromoteLessonInput struct {
	LessonRef
	Rewording
	Triggers
	core.Idempotent
}

// PromoteLesson declares promote_lesson.
func (j *Journal) PromoteLesson() core.Op[PromoteLessonInput, NewRule] {
	return core.Op[PromoteLessonInput, NewRule]{
		Spec: core.Spec{
			Name:    "promote_lesson",
			Summary: "Turn a lesson into a rule, with triggers as for create_rule.",
			Route:   "POST /v1/lessons/{lesson_id}/promote",
			Access:  editors,
			Creates: true,
			Codes:   createCodes,
		},
		Run: j.promoteLesson,
	}
}

func (j *Journal) promoteLesson(ctx context.Context, call *core.Call, in PromoteLessonInput) (out NewRule, err error) {
	header, err := load[LessonHeader](ctx, j.core.DB, call, lessons, in.ID)
	if err != nil {
		return out, err
	}
	request := creation[PromoteLessonInput]{rules, "promote_lesson", in.IdempotencyKey, header.ProjectID, in}
	out.Rule, out.Replay, err = create[Rule](ctx, call, request, func(tx *core.Tx) (id core.ID, err error) {
		lesson, err := lock[Lesson](ctx, tx, call, lessons, in.ID)
		if err != nil {
			return id, err
		}
		if err := lesson.requireUnpromoted(); err != nil {
			return id, err
		}
		if id, err = insertRule(ctx, tx, lesson.ProjectID, in.of(lesson.Prose), in.Triggers, lesson.ID); err != nil {
			return id, err
		}
		_, err = tx.ExecContext(ctx, `
			UPDATE lessons SET status = 'promoted', rule_id = $2, updated_at = $3 WHERE lesson_id = $1`, lesson.ID, id, tx.Now)
		return id, err
	})
	return out, err
}
