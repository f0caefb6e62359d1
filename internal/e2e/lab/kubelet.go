package lab

import (
	"context"
	"log"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreinformers "k8s.io/client-go/informers/core/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

// reportedAttempt is the retry at which an error is logged. Earlier ones are lost races, which fix themselves.
const reportedAttempt = 8

// kubelet stands in for the kubelet of every node, and for a volume provisioner.
type kubelet struct {
	api     typedcorev1.CoreV1Interface
	queue   workqueue.TypedRateLimitingInterface[task]
	pods    *watched
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu     sync.Mutex
	choose func(*corev1.Pod) Outcome
}

// watched is one kind of object and what the kubelet does about it.
type watched struct {
	informer cache.SharedIndexInformer
	handle   func(context.Context, any) error
}

// task names an object that needs a look.
type task struct {
	kind *watched
	key  string
}

func (c *Cluster) startKubelet(context.Context) error {
	ctx, cancel := context.WithCancel(context.Background())
	k := &kubelet{
		api:    c.Client.CoreV1(),
		queue:  workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[task](5*time.Millisecond, time.Second)),
		cancel: cancel,
	}
	c.kubelet = k
	k.pods = watch(coreinformers.NewPodInformer(c.Client, metav1.NamespaceAll, 0, nil), k.runPod)
	for _, kind := range []*watched{
		k.pods,
		watch(coreinformers.NewNodeInformer(c.Client, 0, nil), k.reportNode),
		watch(coreinformers.NewPersistentVolumeClaimInformer(c.Client, metav1.NamespaceAll, 0, nil), k.provision),
		watch(coreinformers.NewPersistentVolumeInformer(c.Client, 0, nil), k.reclaim),
	} {
		enqueue := func(object any) {
			k.queue.Add(task{kind: kind, key: cache.MetaObjectToName(object.(metav1.Object)).String()})
		}
		_, err := kind.informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
			AddFunc:    enqueue,
			UpdateFunc: func(_, object any) { enqueue(object) },
		})
		if err != nil {
			return err
		}
		k.running.Go(func() { kind.informer.RunWithContext(ctx) })
	}
	k.running.Go(func() { k.work(ctx) })
	return nil
}

// watch gives handle a copy of each object, which it may change.
func watch[T interface{ DeepCopy() T }](informer cache.SharedIndexInformer, handle func(context.Context, T) error) *watched {
	return &watched{informer: informer, handle: func(ctx context.Context, object any) error {
		return handle(ctx, object.(T).DeepCopy())
	}}
}

func (k *kubelet) work(ctx context.Context) {
	for {
		next, stopped := k.queue.Get()
		if stopped {
			return
		}
		object, exists, err := next.kind.informer.GetStore().GetByKey(next.key)
		if exists {
			err = next.kind.handle(ctx, object)
		}
		if err == nil || apierrors.IsNotFound(err) {
			k.queue.Forget(next)
		} else {
			if k.queue.NumRequeues(next) == reportedAttempt {
				log.Printf("fake kubelet: %s: %v", next.key, err)
			}
			k.queue.AddRateLimited(next)
		}
		k.queue.Done(next)
	}
}

func (k *kubelet) stop() {
	k.cancel()
	k.queue.ShutDown()
	k.running.Wait()
}
