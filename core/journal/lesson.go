package journal

import (
	"context"

	"postmq/core"
)

// LessonHeader is what every view of a lesson shows.
type LessonHeader struct {
	ID core.ID `json:"lesson_id" db:"lesson_id"`
	Origin
	Status string  `json:"status" db:"status" enum:"active,promoted,retired"`
	RuleID core.ID `json:"rule_id,omitzero" db:"rule_id" doc:"The rule that it became."`
}

func (l LessonHeader) id() core.ID { return l.ID }

// LessonRow is a lesson in a list.
type LessonRow struct {
	LessonHeader
	Headline
}

// Lesson is something learned that later work should know.
type Lesson struct {
	LessonHeader
	Prose
	UpdatedAt core.Time `json:"updated_at" db:"updated_at"`
}

// LessonRef names a lesson.
type LessonRef struct {
	ID core.ID `json:"lesson_id" is:"required"`
}

// LessonResult is one lesson.
type LessonResult struct {
	Lesson Lesson `json:"lesson"`
}

// GetLesson declares get_lesson.
func (j *Journal) GetLesson() core.Op[LessonRef, LessonResult] {
	return core.Op[LessonRef, LessonResult]{
		Spec: core.Spec{
			Name:    "get_lesson",
			Summary: "Read a whole lesson.",
			Route:   "GET /v1/lessons/{lesson_id}",
			Access:  readers,
		},
		Run: func(ctx context.Context, call *core.Call, in LessonRef) (LessonResult, error) {
			lesson, err := load[Lesson](ctx, j.core.DB, call, lessons, in.ID)
			return LessonResult{lesson}, err
		},
	}
}

// QueryLessonsInput is the input of query_lessons.
type QueryLessonsInput struct {
	Status string `json:"status" enum:"active,promoted,retired"`
	Browse
}

// LessonList is a page of lessons.
type LessonList struct {
	Lessons []LessonRow `json:"lessons"`
	Listing
}

// QueryLessons declares query_lessons.
func (j *Journal) QueryLessons() core.Op[QueryLessonsInput, LessonList] {
	return core.Op[QueryLessonsInput, LessonList]{
		Spec: core.Spec{
			Name:    "query_lessons",
			Summary: "List or search lessons.",
			Route:   "GET /v1/lessons",
			Access:  readers,
		},
		Run: func(ctx context.Context, call *core.Call, in QueryLessonsInput) (out LessonList, err error) {
			out.Lessons, out.Listing, err = browse[LessonRow](ctx, j, call, lessons, in.Browse, func(where *core.Where) {
				where.AndIf(in.Status != "", "status = ?", in.Status)
			})
			return out, err
		},
	}
}
