from threadpoolctl import threadpool_info, threadpool_limits

from divsel.support.parallel import one_blas_thread


def blas_threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


def test_the_last_user_to_leave_gives_blas_its_threads_back():
    with one_blas_thread:  # which loads every BLAS
        pass
    with threadpool_limits(2, "blas"):
        before = blas_threads()
        with one_blas_thread:
            with one_blas_thread:
                pass
            assert blas_threads() <= {1}
        assert blas_threads() == before
