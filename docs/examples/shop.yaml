apiVersion: v1
kind: Pod
metadata: {name: shop}
spec:
  containers:
    - name: shop
      image: example.invalid/shop
      lifecycle: {postStart: {sleep: {seconds: 3}}}
