package read

import "testing"

func FuzzRuntimeLog(f *testing.F) {
	f.Add(`time="2025-03-11T14:00:00.5+01:00" level=info msg="RunPodSandbox for &PodSandboxMetadata{Name:p,Uid:u,} returns sandbox id \"s\""`)
	f.Fuzz(func(t *testing.T, line string) {
		var log Runtime
		log.Add(line)
		for _, calls := range log.Pods {
			if calls.Made != 0 && calls.Made != calls.Asked {
				t.Errorf("one line gave two times: %+v", calls)
			}
		}
	})
}
