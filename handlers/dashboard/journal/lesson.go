package journal

import (
	"postmq/core"
	"postmq/core/journal"
	"postmq/handlers/dashboard/page"
	view "postmq/views/journal"
	"postmq/views/ui"
)

func showLesson(r *page.Request) error {
	found, err := page.Submit(r, r.Site.Journal.GetLesson(), "lesson_id")
	if err != nil {
		return err
	}
	return render(r, found.Lesson.Title, ui.Form{}, view.Lesson, found.Lesson)
}

func setLessonStatus(r *page.Request) error {
	done, err := page.Submit(r, r.Site.Journal.UpdateLesson(), "lesson_id", "status")
	if err != nil {
		return err
	}
	return r.Redirect(view.Lessons.Of(done.Lesson.ID), "The lesson is now "+done.Lesson.Status+".")
}

func promoter(lesson core.ID) view.Editor {
	return view.Editor{Title: "Promote to a rule", Submit: "Make rule", Back: ui.Link{Label: "Lesson", Href: view.Lessons.Of(lesson)}}
}

func startPromotion(r *page.Request) error {
	found, err := page.Submit(r, r.Site.Journal.GetLesson(), "lesson_id")
	if err != nil {
		return err
	}
	return showEditor(r, promoter(found.Lesson.ID), ui.Form{Values: view.RuleValues(found.Lesson.Prose, journal.Triggers{})})
}

func promote(r *page.Request) error {
	id, err := r.ID("lesson_id")
	if err != nil {
		return err
	}
	made, err := submitRule(r, r.Site.Journal.PromoteLesson(), "lesson_id", "idempotency_key")
	return finishRule(r, promoter(id), made.Rule, "The lesson is now a rule.", err)
}
