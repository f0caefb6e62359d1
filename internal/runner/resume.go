package runner

import "github.com/cloudpilotconsole/cloudpilot-console/internal/runner/helm"

// isApplied reports whether the run that this step resumes had got as far as the wait for its pods.
func (s *step) isApplied() bool {
	return s.ResumesFrom != 0 && s.ofRelease.isNone() && len(s.undone()) == 0
}

// resume takes the live revision for the step's own, so that it is rolled back if its pods do not get ready.
func (s *step) resume() helm.Revision {
	live := s.release.good
	s.release.newest, s.release.good = live.Number-1, s.release.revision(s.ResumesFrom)
	return live
}
