package job

import (
	"fmt"
	"strings"
	"testing"
)

func TestTheValuesOfKeysThatAreNotUnderstoodAreMasked(t *testing.T) {
	s := newSettings()
	for _, key := range []string{"spark.hadoop.fs.s3a.encryption.key", "hoodie.metrics.datadog.api.key", "env.java.opts", "twice", "twice", "my.apiKey"} {
		s.put(key, "hunter2")
	}
	s.put("spark.executor.memory", "4g")
	s.text("my.apiKey")
	s.settleTheRest()
	if listed := fmt.Sprint(s.list()); strings.Contains(listed, "hunter2") || !strings.Contains(listed, "4g") {
		t.Error(listed)
	}
}
