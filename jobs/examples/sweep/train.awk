# Fits y = 3x + 1 by gradient descent with momentum, and prints the loss, the settings and the device.
BEGIN {
  for (step = 0; step < 100; step++) {
    slope_gradient = offset_gradient = 0
    for (n = 0; n < batch; n++) {
      x = sin(step * batch + n)
      error = slope * x + offset - (3 * x + 1)
      slope_gradient += error * x / batch
      offset_gradient += error / batch
    }
    slope -= lr * (slope_speed = momentum * slope_speed + slope_gradient)
    offset -= lr * (offset_speed = momentum * offset_speed + offset_gradient)
  }
  printf "%.3g\tlr=%s batch=%s momentum=%s\tgpu=%s\n", (slope - 3) ^ 2 + (offset - 1) ^ 2,
         lr, batch, momentum, ENVIRON["CUDA_VISIBLE_DEVICES"]
}
