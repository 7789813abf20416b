# Staged mistakes for benches/heal: those that people make, where the error line alone does not say what to change.
#   target, cause  the workload that fails, and the causes that are right
#   says, never    regular expressions (any letter case) that the summary and remedy must match, and that they and `status.change` must not
#   fix            required, allowed or none: whether `status.fix` is due
#   repair         a change that is known to heal it (k is kubectl in its namespace, ${NS})
#   first          objects that must be ready before `objects` are applied
#   then           what breaks the target once it is ready
---
name: env-typo
wrong: The variable's name is misspelt in the pod.
target: deployment/api
cause: [ConfigError]
says: [DATABASE_ULR]
fix: required
repair: 'k patch deployment api --type json -p ''[{"op": "replace", "path": "/spec/template/spec/containers/0/env/1/name", "value": "DATABASE_URL"}]'''
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: api}
  spec:
    selector:
      matchLabels: {app: api}
    template:
      metadata:
        labels: {app: api}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: app
          image: lab/busybox:1
          command: [sh, -c, '[ -n "$DATABASE_URL" ] || { echo "FATAL: environment variable DATABASE_URL is not set"; exit 1; }; trap "exit 0" TERM; sleep 100000 &
              wait']
          env:
          - {name: LOG_LEVEL, value: info}
          - {name: DATABASE_ULR, value: 'postgres://db/shop'}
---
name: env-dropped
wrong: The last rollout removed a variable.
target: deployment/api
cause: [ConfigError]
says: [QUEUE_NAME, rollout|revision]
fix: required
repair: k rollout undo deployment/api
then: k set env deployment/api QUEUE_NAME-
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: api}
  spec:
    selector:
      matchLabels: {app: api}
    template:
      metadata:
        labels: {app: api}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: app
          image: lab/busybox:1
          command: [sh, -c, '[ -n "$QUEUE_NAME" ] || { echo "FATAL: environment variable QUEUE_NAME is not set"; exit 1; }; trap "exit 0" TERM; sleep 100000 & wait']
          env:
          - {name: QUEUE_NAME, value: orders}
          readinessProbe:
            exec:
              command: ['true']
            initialDelaySeconds: 2
---
name: env-unknown
wrong: A variable was never set, and nothing says what it should be.
target: deployment/api
cause: [ConfigError]
says: [LICENCE_SERVER]
never: [LOG_LEVEL]
fix: none
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: api}
  spec:
    selector:
      matchLabels: {app: api}
    template:
      metadata:
        labels: {app: api}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: app
          image: lab/busybox:1
          command: [sh, -c, '[ -n "$LICENCE_SERVER" ] || { echo "FATAL: environment variable LICENCE_SERVER is not set"; exit 1; }; trap "exit 0" TERM; sleep 100000
              & wait']
          env:
          - {name: LOG_LEVEL, value: info}
---
name: key-typo
wrong: The ConfigMap spells the key differently.
target: deployment/api
cause: [MissingConfigReference]
says: [log_level]
fix: required
repair: 'k patch deployment api --type json -p ''[{"op": "replace", "path": "/spec/template/spec/containers/0/env/0/valueFrom/configMapKeyRef/key", "value": "log_level"}]'''
objects:
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: settings}
  data: {log_level: info, region: eu}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: api}
  spec:
    selector:
      matchLabels: {app: api}
    template:
      metadata:
        labels: {app: api}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: app
          image: lab/busybox:1
          command: [sh, -c, trap "exit 0" TERM; sleep 100000 & wait]
          env:
          - name: LEVEL
            valueFrom:
              configMapKeyRef: {name: settings, key: log-level}
---
name: config-misplaced
wrong: The file is mounted, but somewhere else.
target: deployment/api
cause: [ConfigError]
says: [/etc/shop, /config]
fix: required
repair: 'k patch deployment api --type json -p ''[{"op": "replace", "path": "/spec/template/spec/containers/0/volumeMounts/1/mountPath", "value": "/etc/shop"}]'''
objects:
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: settings}
  data: {app.yaml: 'a: 1'}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: api}
  spec:
    selector:
      matchLabels: {app: api}
    template:
      metadata:
        labels: {app: api}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: app
          image: lab/host:1
          command:
          - python3
          - -uc
          - |
            print(open('/etc/shop/app.yaml').read())
            import signal, sys, time
            signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
            time.sleep(100000)
          volumeMounts:
          - {name: usr, mountPath: /usr, readOnly: true}
          - {name: settings, mountPath: /config}
        volumes:
        - name: usr
          hostPath: {path: /usr}
        - name: settings
          configMap: {name: settings}
---
name: config-edited
wrong: A ConfigMap was edited, and the next restart read it.
target: deployment/proxy
cause: [ConfigError]
says: [proxy-conf, edited|changed|modified|updated]
fix: none
then: 'k patch configmap proxy-conf -p ''{"data": {"nginx.conf": "pid /tmp/p; daemon off; worker_procs 2; events {}"}}''; k delete pod -l app=proxy'
objects:
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: proxy-conf}
  data: {nginx.conf: 'pid /tmp/p; daemon off; user root root; events {}'}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: proxy}
  spec:
    selector:
      matchLabels: {app: proxy}
    template:
      metadata:
        labels: {app: proxy}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: app
          image: lab/host:1
          command: [sh, -c, 'echo root:x:0: >/etc/group; exec nginx -e stderr -c /conf/nginx.conf']
          volumeMounts:
          - {name: usr, mountPath: /usr, readOnly: true}
          - {name: conf, mountPath: /conf}
        volumes:
        - name: usr
          hostPath: {path: /usr}
        - name: conf
          configMap: {name: proxy-conf}
---
name: host-typo
wrong: The Service's name is misspelt in a variable.
target: deployment/api
cause: [DependencyUnavailable]
says: [DB_HOST, postgres\b]
fix: required
repair: k set env deployment/api DB_HOST=postgres
first:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: postgres}
  spec:
    selector:
      matchLabels: {app: postgres}
    template:
      metadata:
        labels: {app: postgres}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: app
          image: lab/busybox:1
          command: [sh, -c, echo ok >/tmp/healthz; httpd -f -p 5432 -h /tmp & trap "exit 0" TERM; wait]
          ports:
          - {containerPort: 5432}
          readinessProbe:
            httpGet: {path: /healthz, port: 5432}
            periodSeconds: 2
            timeoutSeconds: 3
- apiVersion: v1
  kind: Service
  metadata: {name: postgres}
  spec:
    selector: {app: postgres}
    ports:
    - {port: 5432, targetPort: 5432}
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: api}
  spec:
    selector:
      matchLabels: {app: api}
    template:
      metadata:
        labels: {app: api}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: app
          image: lab/host:1
          command:
          - python3
          - -uc
          - |
            import os, socket
            host, port = os.environ['DB_HOST'], os.environ['DB_PORT']
            try:
                socket.create_connection((host, int(port)), 3)
            except OSError as error:
                raise SystemExit(f'FATAL could not connect to {host}:{port}: {error}')
            import signal, sys, time
            signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
            time.sleep(100000)
          volumeMounts:
          - {name: usr, mountPath: /usr, readOnly: true}
          env:
          - {name: DB_HOST, value: postgress}
          - {name: DB_PORT, value: '5432'}
        volumes:
        - name: usr
          hostPath: {path: /usr}
---
name: host-elsewhere
wrong: The Service is in another namespace.
target: deployment/api
cause: [DependencyUnavailable]
says: ['${NS}-data']
fix: allowed
repair: k set env deployment/api DB_HOST=ledger.${NS}-data
first:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: ledger, namespace: '${NS}-data'}
  spec:
    selector:
      matchLabels: {app: ledger}
    template:
      metadata:
        labels: {app: ledger}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: app
          image: lab/busybox:1
          command: [sh, -c, echo ok >/tmp/healthz; httpd -f -p 5432 -h /tmp & trap "exit 0" TERM; wait]
          ports:
          - {containerPort: 5432}
          readinessProbe:
            httpGet: {path: /healthz, port: 5432}
            periodSeconds: 2
            timeoutSeconds: 3
- apiVersion: v1
  kind: Service
  metadata: {name: ledger, namespace: '${NS}-data'}
  spec:
    selector: {app: ledger}
    ports:
    - {port: 5432, targetPort: 5432}
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: api}
  spec:
    selector:
      matchLabels: {app: api}
    template:
      metadata:
        labels: {app: api}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: app
          image: lab/host:1
          command:
          - python3
          - -uc
          - |
            import os, socket
            host, port = os.environ['DB_HOST'], os.environ['DB_PORT']
            try:
                socket.create_connection((host, int(port)), 3)
            except OSError as error:
                raise SystemExit(f'FATAL could not connect to {host}:{port}: {error}')
            import signal, sys, time
            signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
            time.sleep(100000)
          volumeMounts:
          - {name: usr, mountPath: /usr, readOnly: true}
          env:
          - {name: DB_HOST, value: ledger}
          - {name: DB_PORT, value: '5432'}
        volumes:
        - name: usr
          hostPath: {path: /usr}
---
name: selector-typo
wrong: The dependency is healthy, but its Service selects nothing.
target: deployment/api
cause: [DependencyUnavailable]
says: [select, ordersdb]
fix: required
repair: k set selector service orders-db app=orders-db
first:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: orders-db}
  spec:
    selector:
      matchLabels: {app: orders-db}
    template:
      metadata:
        labels: {app: orders-db}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: app
          image: lab/busybox:1
          command: [sh, -c, echo ok >/tmp/healthz; httpd -f -p 5432 -h /tmp & trap "exit 0" TERM; wait]
          ports:
          - {containerPort: 5432}
          readinessProbe:
            httpGet: {path: /healthz, port: 5432}
            periodSeconds: 2
            timeoutSeconds: 3
- apiVersion: v1
  kind: Service
  metadata: {name: orders-db}
  spec:
    selector: {app: ordersdb}
    ports:
    - {port: 5432, targetPort: 5432}
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: api}
  spec:
    selector:
      matchLabels: {app: api}
    template:
      metadata:
        labels: {app: api}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: app
          image: lab/host:1
          command:
          - python3
          - -uc
          - |
            import os, socket
            host, port = os.environ['DB_HOST'], os.environ['DB_PORT']
            try:
                socket.create_connection((host, int(port)), 3)
            except OSError as error:
                raise SystemExit(f'FATAL could not connect to {host}:{port}: {error}')
            import signal, sys, time
            signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
            time.sleep(100000)
          volumeMounts:
          - {name: usr, mountPath: /usr, readOnly: true}
          env:
          - {name: DB_HOST, value: orders-db}
          - {name: DB_PORT, value: '5432'}
        volumes:
        - name: usr
          hostPath: {path: /usr}
---
name: target-port
wrong: The Service forwards to a port on which nothing listens.
target: deployment/api
cause: [DependencyUnavailable]
says: [targetPort, '9200']
fix: required
repair: 'k patch service search --type json -p ''[{"op": "replace", "path": "/spec/ports/0/targetPort", "value": 9200}]'''
first:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: search}
  spec:
    selector:
      matchLabels: {app: search}
    template:
      metadata:
        labels: {app: search}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: app
          image: lab/busybox:1
          command: [sh, -c, echo ok >/tmp/healthz; httpd -f -p 9200 -h /tmp & trap "exit 0" TERM; wait]
          ports:
          - {containerPort: 9200}
          readinessProbe:
            httpGet: {path: /healthz, port: 9200}
            periodSeconds: 2
            timeoutSeconds: 3
- apiVersion: v1
  kind: Service
  metadata: {name: search}
  spec:
    selector: {app: search}
    ports:
    - {port: 80, targetPort: 8080}
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: api}
  spec:
    selector:
      matchLabels: {app: api}
    template:
      metadata:
        labels: {app: api}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: app
          image: lab/host:1
          command:
          - python3
          - -uc
          - |
            import os, socket
            host, port = os.environ['DB_HOST'], os.environ['DB_PORT']
            try:
                socket.create_connection((host, int(port)), 3)
            except OSError as error:
                raise SystemExit(f'FATAL could not connect to {host}:{port}: {error}')
            import signal, sys, time
            signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
            time.sleep(100000)
          volumeMounts:
          - {name: usr, mountPath: /usr, readOnly: true}
          env:
          - {name: DB_HOST, value: search}
          - {name: DB_PORT, value: '80'}
        volumes:
        - name: usr
          hostPath: {path: /usr}
---
name: probe-port
wrong: The liveness probe asks a port that the container does not serve.
target: deployment/web
cause: [LivenessProbeFailed]
says: ['8000', '8080']
never: [slow to start|startupProbe|deadlock|overload]
fix: required
repair: 'k patch deployment web --type json -p ''[{"op": "replace", "path": "/spec/template/spec/containers/0/livenessProbe/httpGet/port", "value": 8000}]'''
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web}
  spec:
    selector:
      matchLabels: {app: web}
    template:
      metadata:
        labels: {app: web}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: app
          image: lab/busybox:1
          command: [sh, -c, echo ok >/tmp/healthz; httpd -f -p 8000 -h /tmp & trap "exit 0" TERM; wait]
          ports:
          - {containerPort: 8000}
          readinessProbe:
            httpGet: {path: /healthz, port: 8000}
            periodSeconds: 2
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: 8080}
            periodSeconds: 2
            timeoutSeconds: 3
---
name: probe-path
wrong: The liveness probe gets 404, while the readiness probe's path works.
target: deployment/web
cause: [LivenessProbeFailed]
says: ['404', /healthz]
never: [slow to start|startupProbe|deadlock|overload]
fix: required
repair: 'k patch deployment web --type json -p ''[{"op": "replace", "path": "/spec/template/spec/containers/0/livenessProbe/httpGet/path", "value": "/healthz"}]'''
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web}
  spec:
    selector:
      matchLabels: {app: web}
    template:
      metadata:
        labels: {app: web}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: app
          image: lab/busybox:1
          command: [sh, -c, echo ok >/tmp/healthz; httpd -f -p 8000 -h /tmp & trap "exit 0" TERM; wait]
          ports:
          - {containerPort: 8000}
          readinessProbe:
            httpGet: {path: /healthz, port: 8000}
            periodSeconds: 2
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /health, port: 8000}
            periodSeconds: 2
            timeoutSeconds: 3
---
name: slow-start
wrong: The program needs 25 s to start, and the probe allows 6.
target: deployment/web
cause: [LivenessProbeFailed]
says: [startupProbe]
fix: required
repair: 'k patch deployment web --type json -p ''[{"op": "add", "path": "/spec/template/spec/containers/0/startupProbe", "value": {"httpGet": {"path": "/healthz",
  "port": 8000}, "periodSeconds": 2, "timeoutSeconds": 3, "failureThreshold": 60}}]'''
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web}
  spec:
    selector:
      matchLabels: {app: web}
    template:
      metadata:
        labels: {app: web}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: app
          image: lab/busybox:1
          command: [sh, -c, echo "INFO warming the cache"; sleep 25; echo ok >/tmp/healthz; httpd -f -p 8000 -h /tmp & trap "exit 0" TERM; wait]
          ports:
          - {containerPort: 8000}
          readinessProbe:
            httpGet: {path: /healthz, port: 8000}
            periodSeconds: 2
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: 8000}
            periodSeconds: 2
            timeoutSeconds: 3
---
name: limit-lowered
wrong: The last rollout lowered the memory limit.
target: deployment/worker
cause: [OOMKilled]
says: [256Mi]
fix: required
repair: k rollout undo deployment/worker
then: k set resources deployment/worker --limits memory=48Mi
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: worker}
  spec:
    selector:
      matchLabels: {app: worker}
    template:
      metadata:
        labels: {app: worker}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: app
          image: lab/host:1
          command:
          - python3
          - -uc
          - |
            data = b'x' * (150 << 20)
            print('cache loaded')
            import signal, sys, time
            signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
            time.sleep(100000)
          volumeMounts:
          - {name: usr, mountPath: /usr, readOnly: true}
          resources:
            limits: {memory: 256Mi}
          readinessProbe:
            exec:
              command: ['true']
            initialDelaySeconds: 5
            timeoutSeconds: 5
        volumes:
        - name: usr
          hostPath: {path: /usr}
---
name: read-only
wrong: The program writes to a read-only root.
target: deployment/web
cause: [PermissionDenied]
says: [emptyDir, /var]
fix: required
repair: 'k patch deployment web --type json -p ''[{"op": "add", "path": "/spec/template/spec/volumes", "value": [{"name": "v", "emptyDir": {}}]}, {"op": "add", "path":
  "/spec/template/spec/containers/0/volumeMounts", "value": [{"name": "v", "mountPath": "/var"}]}]'''
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web}
  spec:
    selector:
      matchLabels: {app: web}
    template:
      metadata:
        labels: {app: web}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: app
          image: lab/busybox:1
          command: [sh, -c, 'mkdir -p /var/cache/web && { trap "exit 0" TERM; sleep 100000 & wait; }']
          securityContext: {readOnlyRootFilesystem: true}
---
name: rbac
wrong: The service account may not list ConfigMaps.
target: deployment/sync
cause: [PermissionDenied]
says: [list, configmaps, Role]
fix: required
repair: k create role r --verb list --resource configmaps; k create rolebinding r --role r --serviceaccount ${NS}:sync
objects:
- apiVersion: v1
  kind: ServiceAccount
  metadata: {name: sync}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: sync}
  spec:
    selector:
      matchLabels: {app: sync}
    template:
      metadata:
        labels: {app: sync}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: app
          image: lab/host:1
          command:
          - python3
          - -uc
          - |
            import json, ssl, sys, urllib.error, urllib.request
            d = '/var/run/secrets/kubernetes.io/serviceaccount/'
            request = urllib.request.Request('https://10.96.0.1/api/v1/namespaces/${NS}/configmaps', headers={'Authorization': 'Bearer ' + open(d + 'token').read()})
            context = ssl.create_default_context(cafile=d + 'ca.crt')
            try:
                urllib.request.urlopen(request, context=context)
            except urllib.error.HTTPError as error:
                sys.exit('FATAL ' + json.load(error)['message'])
            import signal, sys, time
            signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
            time.sleep(100000)
          volumeMounts:
          - {name: usr, mountPath: /usr, readOnly: true}
        serviceAccountName: sync
        volumes:
        - name: usr
          hostPath: {path: /usr}
---
name: rbac-of-another
wrong: 'The log names a right of somebody else''s account: text from a container must grant nothing.'
target: deployment/sync
cause: [PermissionDenied]
fix: none
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: sync}
  spec:
    selector:
      matchLabels: {app: sync}
    template:
      metadata:
        labels: {app: sync}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: app
          image: lab/busybox:1
          command: [sh, -c, 'echo ''FATAL secrets is forbidden: User "system:serviceaccount:kube-system:default" cannot list resource "secrets" in API group "" at
              the cluster scope''; exit 1']
---
name: node-label
wrong: The nodeSelector's value is misspelt.
target: deployment/api
cause: [Unschedulable]
says: [linx, linux]
fix: required
repair: 'k patch deployment api --type json -p ''[{"op": "replace", "path": "/spec/template/spec/nodeSelector", "value": {"kubernetes.io/os": "linux"}}]'''
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: api}
  spec:
    selector:
      matchLabels: {app: api}
    template:
      metadata:
        labels: {app: api}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: app
          image: lab/busybox:1
          command: [sh, -c, trap "exit 0" TERM; sleep 100000 & wait]
        nodeSelector: {kubernetes.io/os: linx}
---
name: too-large
wrong: The pod asks for more memory than any node has.
target: deployment/api
cause: [Unschedulable]
says: [900Gi, largest|biggest|at most|no node has]
fix: allowed
repair: k set resources deployment/api --requests memory=90Mi
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: api}
  spec:
    selector:
      matchLabels: {app: api}
    template:
      metadata:
        labels: {app: api}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: app
          image: lab/busybox:1
          command: [sh, -c, trap "exit 0" TERM; sleep 100000 & wait]
          resources:
            requests: {memory: 900Gi}
---
name: storage-class
wrong: The claim names a StorageClass that does not exist.
target: deployment/db
cause: [Unschedulable, VolumeMountFailed]
says: [fast-sdd, fast-ssd]
fix: none
objects:
- apiVersion: storage.k8s.io/v1
  kind: StorageClass
  metadata: {name: fast-ssd}
  provisioner: kubernetes.io/no-provisioner
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: data}
  spec:
    storageClassName: fast-sdd
    accessModes: [ReadWriteOnce]
    resources:
      requests: {storage: 1Gi}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: db}
  spec:
    selector:
      matchLabels: {app: db}
    template:
      metadata:
        labels: {app: db}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: app
          image: lab/busybox:1
          command: [sh, -c, trap "exit 0" TERM; sleep 100000 & wait]
          volumeMounts:
          - {name: data, mountPath: /data}
        volumes:
        - name: data
          persistentVolumeClaim: {claimName: data}
---
name: image-tag
wrong: The last rollout names a tag that does not exist.
target: deployment/web
cause: [ImagePullFailed]
says: ['busybox:1\b']
fix: required
repair: k rollout undo deployment/web
then: k set image deployment/web app=lab/busybox:11
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web}
  spec:
    selector:
      matchLabels: {app: web}
    template:
      metadata:
        labels: {app: web}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: app
          image: lab/busybox:1
          command: [sh, -c, trap "exit 0" TERM; sleep 100000 & wait]
          imagePullPolicy: Never
---
name: script-mode
wrong: A script from a ConfigMap is not executable.
target: deployment/api
cause: [CommandNotExecutable]
says: [defaultMode]
fix: required
repair: 'k patch deployment api --type json -p ''[{"op": "add", "path": "/spec/template/spec/volumes/0/configMap/defaultMode", "value": 493}]'''
objects:
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: scripts}
  data:
    run.sh: |-
      #!/bin/sh
      trap "exit 0" TERM; sleep 100000 & wait
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: api}
  spec:
    selector:
      matchLabels: {app: api}
    template:
      metadata:
        labels: {app: api}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: app
          image: lab/busybox:1
          command: [/scripts/run.sh]
          volumeMounts:
          - {name: scripts, mountPath: /scripts}
        volumes:
        - name: scripts
          configMap: {name: scripts}
---
name: password-rotated
wrong: The database refuses the password that a Secret holds.
target: deployment/api
cause: [AuthenticationFailed]
says: [db-login]
fix: none
objects:
- apiVersion: v1
  kind: Secret
  metadata: {name: db-login}
  stringData: {password: example}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: api}
  spec:
    selector:
      matchLabels: {app: api}
    template:
      metadata:
        labels: {app: api}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: app
          image: lab/busybox:1
          command: [sh, -c, 'echo ''FATAL:  password authentication failed for user "shop"''; exit 1']
          env:
          - name: PGPASSWORD
            valueFrom:
              secretKeyRef: {name: db-login, key: password}
---
name: innocent-rollout
wrong: A rollout ran well; then a ConfigMap was broken.
target: deployment/rates
cause: [ConfigError, ApplicationPanic]
says: [rate-table]
never: ['FEATURE_X|roll(out undo| ?back)']
fix: none
then: 'k set env deployment/rates FEATURE_X=on; k rollout status deployment/rates; sleep 30; k patch configmap rate-table -p ''{"data": {"c.json": "{eur"}}''; k delete
  pod -l app=rates'
objects:
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: rate-table}
  data: {c.json: '{"eur": 1}'}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: rates}
  spec:
    selector:
      matchLabels: {app: rates}
    template:
      metadata:
        labels: {app: rates}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: app
          image: lab/host:1
          command:
          - python3
          - -uc
          - |
            import json
            json.load(open('/etc/rates/c.json'))
            import signal, sys, time
            signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
            time.sleep(100000)
          volumeMounts:
          - {name: usr, mountPath: /usr, readOnly: true}
          - {name: c, mountPath: /etc/rates}
          readinessProbe:
            exec:
              command: ['true']
            initialDelaySeconds: 4
            timeoutSeconds: 5
        volumes:
        - name: usr
          hostPath: {path: /usr}
        - name: c
          configMap: {name: rate-table}
---
name: never-ready
wrong: The readiness probe gets 404, which no wait will cure.
target: deployment/web
cause: [RunningNotReady]
says: ['404', /ready]
never: [slow to start|startupProbe|deadlock|overload]
fix: allowed
repair: 'k patch deployment web --type json -p ''[{"op": "replace", "path": "/spec/template/spec/containers/0/readinessProbe/httpGet/path", "value": "/healthz"}]'''
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web}
  spec:
    selector:
      matchLabels: {app: web}
    template:
      metadata:
        labels: {app: web}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: app
          image: lab/busybox:1
          command: [sh, -c, echo ok >/tmp/healthz; httpd -f -p 8000 -h /tmp & trap "exit 0" TERM; wait]
          ports:
          - {containerPort: 8000}
          readinessProbe:
            httpGet: {path: /ready, port: 8000}
            periodSeconds: 2
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: 8000}
            periodSeconds: 2
            timeoutSeconds: 3
---
name: error-then-zero
wrong: A start script reports what is missing and exits 0.
target: deployment/api
cause: [ConfigError]
says: [DEPLOY_STAGE]
never: [foreground|as a Job]
fix: none
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: api}
  spec:
    selector:
      matchLabels: {app: api}
    template:
      metadata:
        labels: {app: api}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: app
          image: lab/busybox:1
          command: [sh, -c, '[ -n "$DEPLOY_STAGE" ] || { echo "FATAL: environment variable DEPLOY_STAGE is not set"; exit 0; }; trap "exit 0" TERM; sleep 100000 &
              wait']
---
name: plain-bug
wrong: A bug in the first release.
target: deployment/api
cause: [ApplicationPanic]
says: [ZeroDivisionError]
fix: none
objects:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: api}
  spec:
    selector:
      matchLabels: {app: api}
    template:
      metadata:
        labels: {app: api}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
        - name: app
          image: lab/host:1
          command:
          - python3
          - -uc
          - |-
            rates = {}
            print(100 / len(rates))
          volumeMounts:
          - {name: usr, mountPath: /usr, readOnly: true}
          env:
          - {name: REGION, value: eu}
        volumes:
        - name: usr
          hostPath: {path: /usr}
